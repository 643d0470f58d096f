//! The inline halves of locking, dispatch and type profiling.

use std::mem::offset_of;

use cortado_runtime::ClassRef;
use cortado_runtime::class::Hub;
use cortado_runtime::class::hub::SupertypeRow;
use cortado_runtime::object::{HUB_OFFSET, LOCK_OFFSET};
use cortado_runtime::profile::{TypeProfile, TypeRow};
use cortado_runtime::sync::lock_word::{ONCE, RESERVATION_BITS, RESERVED, SHARED};
use cortado_runtime::thread::offsets;
use cortado_ssa::{Op, Storage, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, TRUSTED, UNALIGNED};
use crate::queries::class_of_id;
use crate::support::routines;

impl Lowering<'_> {
    pub(super) fn object_node(&mut self, op: Op, args: &[Value]) -> Option<ir::Value> {
        match op {
            Op::New(class) | Op::NewArray(class) => Some(self.new_object(class_of_id(class), args.first().copied())),
            Op::Box(boxing) => Some(self.boxed(boxing, args[0])),
            Op::Lock => {
                self.lock(args[0]);
                None
            }
            Op::Unlock => Some(self.unlock(args[0])),
            Op::LoadHub(offset) => {
                let object = self.get(args[0]);
                let hub = self.hub(object);
                Some(self.f.ins().load(I32, UNALIGNED, hub, offset as i32))
            }
            Op::LoadInterfaceMethod(interface, slot) => {
                Some(self.interface_method(args[0], class_of_id(interface), slot))
            }
            Op::RecordType(profile) => {
                self.record_type(profile, args[0]);
                None
            }
            _ => unreachable!("{op:?} is not about an object"),
        }
    }

    /// Goes to `done` if `word` is this thread's reservation with a count, having stored `new` in the lock word. That
    /// needs no order, since another thread takes the word only by stopping this one. Otherwise goes on in a cold block.
    fn update_reserved(
        &mut self,
        object: ir::Value,
        [word, new]: [ir::Value; 2],
        done: ir::Block,
        result: &[ir::Value],
    ) {
        let (reserved, other) = (self.load_from_thread(I32, offsets::RESERVATION), self.cold_block());
        let difference = self.f.ins().bxor(word, reserved);
        let mismatch = self.f.ins().band_imm_u(difference, i64::from(RESERVATION_BITS));
        self.leave_if(mismatch, other, &[]);
        self.f.ins().store(TRUSTED, new, object, LOCK_OFFSET as i32);
        self.jump(done, result);
        self.f.switch_to_block(other);
    }

    /// The word of a lock that this thread holds once, without having reserved it.
    fn held_once(&mut self) -> ir::Value {
        let reserved = self.load_from_thread(I32, offsets::RESERVATION);
        self.f.ins().bxor_imm_u(reserved, i64::from(RESERVED | ONCE))
    }

    fn lock(&mut self, object: Value) {
        let (object, done, slow) = (self.get(object), self.new_block(), self.cold_block());
        let word = self.f.ins().load(I32, TRUSTED, object, LOCK_OFFSET as i32);
        let entered = self.f.ins().iadd_imm_u(word, i64::from(ONCE));
        self.update_reserved(object, [word, entered], done, &[]);
        let is_taken = self.f.ins().band_imm_u(word, i64::from(!SHARED));
        self.leave_if(is_taken, slow, &[]);
        let (hub, held) = (self.hub(object), self.held_once());
        let bias = self.f.ins().load(I32, TRUSTED, hub, offset_of!(Hub, lock_bias) as i32);
        let bias = self.f.ins().band_not(bias, word);
        let (new, address) = (self.f.ins().bor(held, bias), self.f.ins().iadd_imm_u(object, LOCK_OFFSET as i64));
        let found = self.f.ins().atomic_cas(TRUSTED, address, word, new);
        let has_changed = self.f.ins().icmp(IntCC::NotEqual, found, word);
        self.f.ins().brif(has_changed, slow, &[], done, &[]);
        self.f.switch_to_block(slow);
        self.call_routine(&routines::lock, &[object], false);
        self.jump(done, &[]);
        self.f.switch_to_block(done);
    }

    fn unlock(&mut self, object: Value) -> ir::Value {
        let (object, slow, (done, result)) = (self.get(object), self.cold_block(), self.join_block(I32));
        let word = self.f.ins().load(I32, TRUSTED, object, LOCK_OFFSET as i32);
        // From a count of 0 this borrows, and so matches no reservation.
        let (left, unlocked) = (self.f.ins().iadd_imm_s(word, -i64::from(ONCE)), self.f.ins().iconst(I32, 1));
        self.update_reserved(object, [left, left], done, &[unlocked]);
        let held = self.held_once();
        let differs = self.f.ins().icmp(IntCC::NotEqual, word, held);
        self.leave_if(differs, slow, &[]);
        let free = self.f.ins().iconst(I32, i64::from(SHARED));
        self.store_in_order(Storage::Int, TRUSTED, (object, LOCK_OFFSET as i32), free);
        self.jump(done, &[unlocked]);
        self.f.switch_to_block(slow);
        let unlocked = self.call_quietly(&routines::unlock, &[object], I32);
        self.jump(done, &[unlocked]);
        self.f.switch_to_block(done);
        result
    }

    fn interface_method(&mut self, object: Value, interface: ClassRef, slot: u32) -> ir::Value {
        let (object, missing, (done, result)) = (self.get(object), self.cold_block(), self.join_block(I32));
        let hub = self.hub(object);
        let row = self.find_supertype(hub, interface, missing);
        let itable = self.f.ins().uload32(TRUSTED, row, offset_of!(SupertypeRow, itable) as i32);
        let method = self.f.ins().load(I32, TRUSTED, itable, slot as i32 * size_of::<u32>() as i32);
        self.jump(done, &[method]);
        self.f.switch_to_block(missing);
        let none = self.f.ins().iconst(I32, 0);
        self.jump(done, &[none]);
        self.f.switch_to_block(done);
        result
    }

    /// Most sites see one class, so only the first row is counted inline.
    fn record_type(&mut self, profile: u32, object: Value) {
        let (object, profile, other, done) =
            (self.get(object), self.long(profile), self.cold_block(), self.new_block());
        let is_null = self.f.ins().icmp_imm_u(IntCC::Equal, object, 0);
        self.leave_if(is_null, other, &[]);
        let row = offset_of!(TypeProfile, rows);
        let [hub, first] = [(object, HUB_OFFSET), (profile, row + offset_of!(TypeRow, hub))]
            .map(|(base, offset)| self.f.ins().load(I32, TRUSTED, base, offset as i32));
        let differs = self.f.ins().icmp(IntCC::NotEqual, hub, first);
        self.leave_if(differs, other, &[]);
        self.increment(profile, row + offset_of!(TypeRow, count));
        self.jump(done, &[]);
        self.f.switch_to_block(other);
        self.call_stub(false, None, &routines::record_type, &[profile, object]);
        self.jump(done, &[]);
        self.f.switch_to_block(done);
    }
}
