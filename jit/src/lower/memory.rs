//! Loads and stores, with compressed references and the collector's barrier.
//!
//! On a weakly ordered machine a volatile access is one acquiring or releasing instruction, as in the interpreter. The
//! tiers must agree: a plain load with a fence after it could pass the interpreter's releasing store.

use cortado_runtime::arch::IS_WEAKLY_ORDERED;
use cortado_runtime::heap::cards;
use cortado_runtime::memory::CARDS;
use cortado_runtime::object::{ELEMENTS_OFFSET, LENGTH_OFFSET, REFERENCE_SHIFT};
use cortado_runtime::thread::offsets;
use cortado_ssa::{Atomic, BinaryOp, Field, Op, Storage, Value};
use cranelift_codegen::ir::types::{I8, I32, I64};
use cranelift_codegen::ir::{self, AtomicRmwOp, InstBuilder, MemFlagsData};

use super::{Lowering, TRUSTED, UNALIGNED, type_of};

/// A base and a displacement.
type Address = (ir::Value, i32);

/// The integer type that is as wide as `storage`.
fn bits_of(storage: Storage) -> ir::Type {
    ir::Type::int_with_byte_size(storage.size() as u16).expect("a value has up to eight bytes")
}

impl Lowering<'_> {
    pub(super) fn load(&mut self, storage: Storage, flags: MemFlagsData, base: ir::Value, offset: i32) -> ir::Value {
        let ins = self.f.ins();
        match storage {
            Storage::Boolean => ins.uload8(I32, flags, base, offset),
            Storage::Byte => ins.sload8(I32, flags, base, offset),
            Storage::Char => ins.uload16(I32, flags, base, offset),
            Storage::Short => ins.sload16(I32, flags, base, offset),
            Storage::Ref => {
                let compressed = ins.uload32(flags, base, offset);
                // A rotation keeps its operand, and Cranelift does not fold it into addresses in place of the index's.
                self.f.ins().rotl_imm_u(compressed, i64::from(REFERENCE_SHIFT))
            }
            _ => ins.load(type_of(storage.kind()), flags, base, offset),
        }
    }

    /// As [`load`](Self::load), before all later accesses and after any earlier volatile store.
    pub(super) fn load_volatile(
        &mut self,
        storage: Storage,
        flags: MemFlagsData,
        (base, offset): Address,
    ) -> ir::Value {
        if !IS_WEAKLY_ORDERED {
            return self.load(storage, flags, base, offset);
        }
        let address = self.f.ins().iadd_imm_s(base, i64::from(offset));
        let bits = self.f.ins().atomic_load(bits_of(storage), TRUSTED, address);
        match storage {
            Storage::Boolean | Storage::Char => self.f.ins().uextend(I32, bits),
            Storage::Byte | Storage::Short => self.f.ins().sextend(I32, bits),
            Storage::Float | Storage::Double => {
                self.f.ins().bitcast(type_of(storage.kind()), MemFlagsData::new(), bits)
            }
            Storage::Ref => self.decompress(bits),
            Storage::Int | Storage::Long => bits,
        }
    }

    fn decompress(&mut self, compressed: ir::Value) -> ir::Value {
        let wide = self.f.ins().uextend(I64, compressed);
        self.f.ins().ishl_imm_u(wide, i64::from(REFERENCE_SHIFT))
    }

    /// The value whose low bytes go to memory.
    fn get_narrowed(&mut self, storage: Storage, value: Value) -> ir::Value {
        match (storage, self.graph.bits(value)) {
            (Storage::Boolean, Some(bits)) => self.f.ins().iconst(I8, bits as i64 & 1),
            (Storage::Byte, Some(bits)) => self.f.ins().iconst(I8, bits as i64 & 0xff),
            (Storage::Ref, Some(_)) => self.f.ins().iconst(I32, 0),
            (Storage::Boolean, None) => {
                let value = self.get(value);
                self.f.ins().band_imm_u(value, 1)
            }
            (Storage::Ref, None) => {
                let value = self.get(value);
                let shifted = self.f.ins().rotr_imm_u(value, i64::from(REFERENCE_SHIFT));
                self.f.ins().ireduce(I32, shifted)
            }
            _ => self.get(value),
        }
    }

    /// `holder` is the object stored into, where that is known.
    pub(super) fn store(
        &mut self,
        storage: Storage,
        flags: MemFlagsData,
        (base, offset): Address,
        holder: Option<Value>,
        value: Value,
        is_volatile: bool,
    ) {
        let narrowed = self.get_narrowed(storage, value);
        match is_volatile {
            false => self.store_plainly(storage, flags, (base, offset), narrowed),
            // An acquiring load waits for a releasing store.
            true if IS_WEAKLY_ORDERED => self.store_in_order(storage, flags, (base, offset), narrowed),
            // A plain load has to be made to, which an exchange does in half the time of a fence.
            true => {
                let (address, bits) = self.atomic_operands(storage, (base, offset), narrowed);
                self.f.ins().atomic_rmw(bits_of(storage), TRUSTED, AtomicRmwOp::Xchg, address, bits);
            }
        }
        if storage == Storage::Ref && self.graph.bits(value).is_none() && (holder.is_none() || holder != self.fresh) {
            self.mark_card((base, offset));
        }
    }

    fn store_plainly(&mut self, storage: Storage, flags: MemFlagsData, (base, offset): Address, value: ir::Value) {
        match storage.size() {
            1 if self.f.func.dfg.value_type(value) == I32 => self.f.ins().istore8(flags, value, base, offset),
            2 => self.f.ins().istore16(flags, value, base, offset),
            _ => self.f.ins().store(flags, value, base, offset),
        };
    }

    /// Stores the low bytes of `value` after all earlier accesses.
    pub(super) fn store_in_order(&mut self, storage: Storage, flags: MemFlagsData, to: Address, value: ir::Value) {
        if !IS_WEAKLY_ORDERED {
            return self.store_plainly(storage, flags, to, value);
        }
        let (address, bits) = self.atomic_operands(storage, to, value);
        self.f.ins().atomic_store(TRUSTED, bits, address);
    }

    /// An atomic instruction takes an address with no displacement, and an integer of exactly its width.
    fn atomic_operands(&mut self, storage: Storage, to: Address, value: ir::Value) -> (ir::Value, ir::Value) {
        let bits = match (self.f.func.dfg.value_type(value), bits_of(storage)) {
            (ty, wanted) if ty == wanted => value,
            (ty, wanted) if ty.is_float() => self.f.ins().bitcast(wanted, MemFlagsData::new(), value),
            (_, wanted) => self.f.ins().ireduce(wanted, value),
        };
        (self.f.ins().iadd_imm_s(to.0, i64::from(to.1)), bits)
    }

    fn mark_card(&mut self, (base, offset): Address) {
        let slot = self.f.ins().iadd_imm_s(base, i64::from(offset));
        let card = self.f.ins().ushr_imm_u(slot, i64::from(cards::SHIFT));
        let marked = self.f.ins().iconst(I8, i64::from(cards::MARKED));
        self.f.ins().store(TRUSTED, marked, card, CARDS.start as i32);
    }

    fn field_address(&mut self, field: Field, args: &[Value]) -> Address {
        if field.is_static { (self.long(field.offset), 0) } else { (self.get(args[0]), field.offset as i32) }
    }

    pub(super) fn element_address(&mut self, storage: Storage, array: Value, index: Value) -> Address {
        let array = self.get(array);
        let known = self
            .graph
            .integer(index)
            .and_then(|index| i32::try_from(ELEMENTS_OFFSET as i64 + index * storage.size() as i64).ok());
        if let Some(offset) = known {
            return (array, offset);
        }
        // For `i + c` with a small positive `c`, an overflow would give a negative index, which has been ruled out. So
        // the sum is exact, and `c` can go in the displacement. With a negative `c` it is exact for an unsigned `i`.
        let node = &self.graph[index];
        let addend = (node.op == Op::Binary(BinaryOp::IAdd))
            .then(|| self.graph.integer(node.args[1]))
            .flatten()
            .filter(|addend| addend.abs() < 1 << 16);
        let key @ (narrow, is_signed) = addend.map_or((index, false), |addend| (node.args[0], addend > 0));
        let narrow = self.get(narrow);
        let widen = || if is_signed { self.f.ins().sextend(I64, narrow) } else { self.f.ins().uextend(I64, narrow) };
        let index = *self.wide_indices.entry(key).or_insert_with(widen);
        let scaled =
            if storage.size() == 1 { index } else { self.f.ins().ishl_imm_u(index, i64::from(storage.size().ilog2())) };
        (
            self.f.ins().iadd(array, scaled),
            (ELEMENTS_OFFSET as i64 + addend.unwrap_or(0) * storage.size() as i64) as i32,
        )
    }

    /// `bytes[i] & 0xff` as one load, if the byte has only just been read. The first is then dead.
    pub(super) fn reload_unsigned(&mut self, value: Value) -> Option<ir::Value> {
        let node = Some(&self.graph[value]).filter(|_| self.previous == Some(value))?;
        // The two loads could differ under a data race, so the first must have no other use.
        (node.op == Op::LoadElement(Storage::Byte) && self.uses[value] == 1).then_some(())?;
        let (base, offset) = self.element_address(Storage::Byte, node.args[0], node.args[1]);
        Some(self.load(Storage::Boolean, TRUSTED, base, offset))
    }

    fn raw_address(&mut self, args: &[Value]) -> ir::Value {
        let (base, offset) = (self.get(args[0]), self.get(args[1]));
        self.f.ins().iadd(base, offset)
    }

    fn atomic(&mut self, storage: Storage, operation: Atomic, args: &[Value]) -> ir::Value {
        let (address, operand) = (self.raw_address(args), self.get_narrowed(storage, args[2]));
        let ty = self.f.func.dfg.value_type(operand);
        let found = match operation {
            Atomic::CompareExchange => {
                let new = self.get_narrowed(storage, args[3]);
                self.f.ins().atomic_cas(TRUSTED, address, operand, new)
            }
            Atomic::Add => self.f.ins().atomic_rmw(ty, TRUSTED, AtomicRmwOp::Add, address, operand),
            Atomic::Exchange => self.f.ins().atomic_rmw(ty, TRUSTED, AtomicRmwOp::Xchg, address, operand),
        };
        if storage != Storage::Ref {
            return found;
        }
        self.mark_card((address, 0));
        self.decompress(found)
    }

    pub(super) fn memory_node(&mut self, op: Op, args: &[Value]) -> Option<ir::Value> {
        let (storage, flags, (base, offset), is_volatile) = match op {
            Op::Length => (Storage::Int, TRUSTED, (self.get(args[0]), LENGTH_OFFSET as i32), false),
            Op::Load(field) | Op::Store(field) => {
                (field.storage, TRUSTED, self.field_address(field, args), field.is_volatile)
            }
            Op::LoadElement(storage) | Op::StoreElement(storage) => {
                (storage, TRUSTED, self.element_address(storage, args[0], args[1]), false)
            }
            Op::LoadRaw { storage, is_volatile } | Op::StoreRaw { storage, is_volatile, .. } => {
                (storage, UNALIGNED, (self.raw_address(args), 0), is_volatile)
            }
            Op::LoadCell(storage) => (storage, TRUSTED, (self.get_address(args[0]), 0), true),
            Op::AtomicRaw(storage, operation) => return Some(self.atomic(storage, operation, args)),
            Op::LoadWord(offset) => {
                let base = if let Some(&address) = args.first() { self.get_address(address) } else { self.thread() };
                return Some(self.f.ins().load(type_of(self.graph.kind(self.node)), TRUSTED, base, offset as i32));
            }
            Op::Fence { full } => {
                if full || IS_WEAKLY_ORDERED {
                    self.f.ins().fence();
                }
                return None;
            }
            Op::TakeException => {
                let (exception, none) = (self.load_from_thread(I64, offsets::PENDING), self.long(0));
                self.store_to_thread(offsets::PENDING, none);
                return Some(exception);
            }
            Op::Count(address) => {
                let address = self.long(address);
                return Some(self.increment(address, 0));
            }
            _ => unreachable!("{op:?} is no access"),
        };
        if let (Op::Store(_) | Op::StoreElement(_) | Op::StoreRaw { .. }, [holder @ .., value]) = (op, args) {
            self.store(storage, flags, (base, offset), holder.first().copied(), *value, is_volatile);
            return None;
        }
        Some(match is_volatile {
            true => self.load_volatile(storage, flags, (base, offset)),
            false => self.load(storage, flags, base, offset),
        })
    }

    pub(super) fn increment(&mut self, base: ir::Value, offset: usize) -> ir::Value {
        let count = self.f.ins().load(I32, TRUSTED, base, offset as i32);
        let count = self.f.ins().iadd_imm_u(count, 1);
        self.f.ins().store(TRUSTED, count, base, offset as i32);
        count
    }
}
