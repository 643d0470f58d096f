//! Allocation from the thread's buffer, which zeroes only what is not about to be written.
//!
//! A thread that gets a new object through a data race must find its header, and no stale word in it. So on a weakly
//! ordered machine a fence follows the stores that fill it, and comes before anything else can use it.

use cortado_runtime::ClassRef;
use cortado_runtime::arch::IS_WEAKLY_ORDERED;
use cortado_runtime::heap::ZEROING_SLACK;
use cortado_runtime::object::{ALIGNMENT, ELEMENTS_OFFSET, HEADER_SIZE, HUB_OFFSET, LENGTH_OFFSET};
use cortado_runtime::thread::offsets;
use cortado_ssa::{Boxing, Op, Storage, Value, Vm};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64, I64X2};
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, TRUSTED, UNALIGNED};
use crate::machine_code::Role;
use crate::queries::class_of_id;
use crate::support::routines;

/// A bit for each four bytes at the start of an object. An object that has more is zeroed by a loop.
type Words = u64;
const WORD: usize = 4;
const MAX_UNROLLED: usize = Words::BITS as usize * WORD;

/// The words that a store fills.
fn words(offset: usize, storage: Storage) -> Words {
    Words::unbounded_shl((1 << (storage.size() / WORD)) - 1, (offset / WORD).try_into().unwrap_or(u32::MAX))
}

/// The words of an instance that no field has a part in.
fn padding(class: ClassRef) -> Words {
    let classes = std::iter::successors(Some(class), |class| class.superclass);
    let fields = classes.flat_map(|class| class.get().fields.iter()).filter(|field| !field.is_static());
    let parts = fields
        .map(|field| words(field.offset() as usize, Storage::Int) | words(field.offset() as usize, field.storage));
    if class.is_array() { 0 } else { !parts.fold(0, |all, words| all | words) }
}

impl Lowering<'_> {
    pub(super) fn new_object(&mut self, class: ClassRef, length: Option<Value>) -> ir::Value {
        self.unfenced = Some(self.node).filter(|_| IS_WEAKLY_ORDERED);
        self.allocate(class, length, self.written_at_once())
    }

    /// The words of the current node's object that are stored before anything can see it.
    fn written_at_once(&self) -> Words {
        let written = self.following.iter().map_while(|&next| self.filled_by(next, self.node));
        written.fold(0, |all, words| all | words)
    }

    /// The words of a new object that `node` stores, or `None` if the object must be complete by then.
    fn filled_by(&self, node: Value, object: Value) -> Option<Words> {
        match (self.graph[node].op, &self.graph[node].args[..]) {
            (Op::Store(field), &[holder, value]) if holder == object && value != object => {
                Some(words(field.offset as usize, field.storage))
            }
            (Op::StoreElement(storage), &[array, index, value]) if array == object && value != object => {
                let index = usize::try_from(self.graph.integer(index)?).ok()?;
                Some(words(ELEMENTS_OFFSET + index * storage.size(), storage))
            }
            (op, args) => (!args.contains(&object) && (op.is_pure() || op.reads().is_some())).then_some(0),
        }
    }

    /// Fences the last new object, unless `next` goes on filling it or is a fence itself. `None` is the block's end.
    pub(super) fn fence_new_object(&mut self, next: Option<Value>) {
        let Some(object) = self.unfenced else { return };
        if next.is_some_and(|next| self.filled_by(next, object).is_some()) {
            return;
        }
        self.unfenced = None;
        if !next.is_some_and(|next| matches!(self.graph[next].op, Op::Fence { .. })) {
            self.f.ins().fence();
        }
    }

    fn allocate(&mut self, class: ClassRef, length: Option<Value>, written: Words) -> ir::Value {
        let hub = class.hub();
        let known_size = match length {
            None => Some(hub.instance_size as usize),
            Some(length) => self.graph.integer(length).map(|length| hub.array_size(length as u32 as usize)),
        };
        let size = match length.filter(|_| known_size.is_none()) {
            None => self.long(known_size.unwrap_or(0) as i64),
            Some(length) => {
                let length = self.get_address(length);
                let bytes = if hub.element_shift == 0 {
                    length
                } else {
                    self.f.ins().ishl_imm_u(length, i64::from(hub.element_shift))
                };
                let padded = self.f.ins().iadd_imm_u(bytes, (ELEMENTS_OFFSET + ALIGNMENT - 1) as i64);
                self.f.ins().band_imm_s(padded, -(ALIGNMENT as i64))
            }
        };
        let thread = self.thread();
        let object = self.f.ins().load(I64, TRUSTED, thread, offsets::TLAB_TOP as i32);
        let top = self.f.ins().iadd(object, size);
        let end = self.f.ins().load(I64, TRUSTED, thread, offsets::TLAB_END as i32);
        let (is_full, slow, (done, result)) =
            (self.f.ins().icmp(IntCC::UnsignedGreaterThan, top, end), self.cold_block(), self.join_block(I64));
        self.leave_if(is_full, slow, &[]);
        self.in_role(Role::Allocation, |this| this.f.ins().store(TRUSTED, top, thread, offsets::TLAB_TOP as i32));
        // Each of these also zeroes the word after it.
        let header = self.long(hub.address());
        self.f.ins().store(TRUSTED, header, object, HUB_OFFSET as i32);
        if let Some(length) = length.map(|length| self.get_address(length)) {
            self.f.ins().store(TRUSTED, length, object, LENGTH_OFFSET as i32);
        }
        let start = if length.is_some() { ELEMENTS_OFFSET } else { HEADER_SIZE };
        match known_size.filter(|&size| size <= MAX_UNROLLED) {
            Some(size) => self.zero_unwritten(object, start..size, written | padding(class)),
            None => self.zero_up_to(object, start, top),
        }
        self.jump(done, &[object]);

        self.f.switch_to_block(slow);
        let args = [vec![self.long(class.address())], self.get_all(length.as_slice())].concat();
        let routine = if length.is_some() { &routines::new_array } else { &routines::new_instance };
        let object = self.call_routine(routine, &args, true);
        self.jump(done, &[object]);
        self.f.switch_to_block(done);
        result
    }

    fn zeros(&mut self, ty: ir::Type) -> ir::Value {
        if ty.is_int() {
            return self.f.ins().iconst(ty, 0);
        }
        let zeros = self.f.func.dfg.constants.insert(vec![0; ty.bytes() as usize].into());
        self.f.ins().vconst(ty, zeros)
    }

    fn zero_unwritten(&mut self, object: ir::Value, mut bytes: std::ops::Range<usize>, written: Words) {
        let needs_zero = |offset: usize| written >> (offset / WORD) & 1 == 0;
        while let Some(start) = bytes.clone().step_by(WORD).find(|&offset| needs_zero(offset)) {
            let last = (start..bytes.end).step_by(WORD).take(4).rfind(|&offset| needs_zero(offset));
            let covers = |ty: &ir::Type| last.is_some_and(|last| start + ty.bytes() as usize > last);
            let ty = [I32, I64].into_iter().find(covers).unwrap_or(I64X2);
            let zeros = self.zeros(ty);
            self.f.ins().store(UNALIGNED, zeros, object, start as i32);
            bytes.start = start + ty.bytes() as usize;
        }
    }

    fn zero_up_to(&mut self, object: ir::Value, start: usize, end: ir::Value) {
        let (first, zeros) = (self.f.ins().iadd_imm_u(object, start as i64), self.zeros(I64X2));
        let ((again, address), done) = (self.join_block(I64), self.new_block());
        self.jump(again, &[first]);
        self.f.switch_to_block(again);
        for offset in (0..ZEROING_SLACK as i32).step_by(I64X2.bytes() as usize) {
            self.f.ins().store(UNALIGNED, zeros, address, offset);
        }
        let next = self.f.ins().iadd_imm_u(address, ZEROING_SLACK as i64);
        let has_more = self.f.ins().icmp(IntCC::UnsignedLessThan, next, end);
        self.f.ins().brif(has_more, again, &[next.into()], done, &[]);
        self.f.switch_to_block(done);
    }

    pub(super) fn boxed(&mut self, Boxing { field, cache, lowest }: Boxing, value: Value) -> ir::Value {
        let (lowered, uncached, (done, result)) = (self.get(value), self.new_block(), self.join_block(I64));
        let position = self.f.ins().iadd_imm_s(lowered, -i64::from(lowest));
        let length = self.queries.array_length(cache).expect("a cache is an array");
        let is_outside = self.f.ins().icmp_imm_u(IntCC::UnsignedGreaterThanOrEqual, position, i64::from(length));
        self.leave_if(is_outside, uncached, &[]);
        let position = if field.storage == Storage::Long { position } else { self.f.ins().uextend(I64, position) };
        let (cache, offset) =
            (self.known_object(cache), self.f.ins().ishl_imm_u(position, i64::from(Storage::Ref.size().ilog2())));
        let element = self.f.ins().iadd(cache, offset);
        let cached = self.load(Storage::Ref, TRUSTED, element, ELEMENTS_OFFSET as i32);
        self.jump(done, &[cached]);

        self.f.switch_to_block(uncached);
        let new = self.allocate(class_of_id(field.holder), None, words(field.offset as usize, field.storage));
        self.store(field.storage, TRUSTED, (new, field.offset as i32), None, value, false);
        if IS_WEAKLY_ORDERED {
            self.f.ins().fence();
        }
        self.jump(done, &[new]);
        self.f.switch_to_block(done);
        result
    }
}
