//! Locking and unlocking. A reserved lock takes the hot path; one that is free, or inflated and free, takes a cold one.

use std::mem::offset_of;

use cortado_runtime::class::Hub;
use cortado_runtime::object::LOCK_OFFSET;
use cortado_runtime::sync::lock_word::{INFLATED, ONCE, RESERVATION_BITS, RESERVED, SHARED};
use cortado_runtime::sync::monitor::{OWNER_OFFSET, REENTRIES_OFFSET};
use cortado_runtime::thread::offsets;
use cortado_ssa::{Storage, Value};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::{I32, I64};
use cranelift_codegen::ir::{self, InstBuilder};

use super::{Lowering, TRUSTED};
use crate::support::routines;

impl Lowering<'_> {
    fn reservation(&mut self) -> ir::Value {
        self.load_from_thread(I32, offsets::RESERVATION)
    }

    /// The word of a lock that this thread holds once, without having reserved it.
    fn held_once(&mut self) -> ir::Value {
        let reserved = self.reservation();
        self.f.ins().bxor_imm_u(reserved, i64::from(RESERVED | ONCE))
    }

    /// Stores `new` in the lock word if `word` is this thread's reservation with a count, and else leaves for `other`.
    /// The store needs no order, since another thread takes the word only by stopping this one.
    fn update_reserved(&mut self, object: ir::Value, word: ir::Value, new: ir::Value, other: ir::Block) {
        let reserved = self.reservation();
        let difference = self.f.ins().bxor(word, reserved);
        let mismatch = self.f.ins().band_imm_u(difference, i64::from(RESERVATION_BITS));
        self.leave_if(mismatch, other, &[]);
        self.f.ins().store(TRUSTED, new, object, LOCK_OFFSET as i32);
    }

    /// The address of the object's monitor. Leaves for `slow` if it has none.
    fn monitor(&mut self, object: ir::Value, slow: ir::Block) -> ir::Value {
        // Acquires the monitor's contents from the thread that made it.
        let word = self.load_volatile(Storage::Int, TRUSTED, (object, LOCK_OFFSET as i32));
        let address = self.f.ins().bxor_imm_u(word, i64::from(INFLATED));
        let is_other = self.f.ins().band_imm_u(address, i64::from(INFLATED));
        self.leave_if(is_other, slow, &[]);
        self.f.ins().uextend(I64, address)
    }

    /// Leaves for `slow` unless the word at `offset` could be changed from `old` to `new`.
    fn swap(&mut self, base: ir::Value, offset: usize, [old, new]: [ir::Value; 2], slow: ir::Block) {
        let address = self.f.ins().iadd_imm_u(base, offset as i64);
        let found = self.f.ins().atomic_cas(TRUSTED, address, old, new);
        let differs = self.f.ins().icmp(IntCC::NotEqual, found, old);
        self.leave_if(differs, slow, &[]);
    }

    pub(super) fn lock(&mut self, object: Value) {
        let (object, done) = (self.get(object), self.new_block());
        let [unreserved, taken, slow] = [(); 3].map(|()| self.cold_block());
        let word = self.f.ins().load(I32, TRUSTED, object, LOCK_OFFSET as i32);
        let entered = self.f.ins().iadd_imm_u(word, i64::from(ONCE));
        self.update_reserved(object, word, entered, unreserved);
        self.jump(done, &[]);

        self.f.switch_to_block(unreserved);
        let is_taken = self.f.ins().band_imm_u(word, i64::from(!SHARED));
        self.leave_if(is_taken, taken, &[]);
        let (hub, held) = (self.hub(object), self.held_once());
        let bias = self.f.ins().load(I32, TRUSTED, hub, offset_of!(Hub, lock_bias) as i32);
        let bias = self.f.ins().band_not(bias, word);
        let held = self.f.ins().bor(held, bias);
        self.swap(object, LOCK_OFFSET, [word, held], slow);
        self.jump(done, &[]);

        self.f.switch_to_block(taken);
        let monitor = self.monitor(object, slow);
        let owners = [self.f.ins().iconst(I32, 0), self.reservation()];
        self.swap(monitor, OWNER_OFFSET, owners, slow);
        self.jump(done, &[]);

        self.f.switch_to_block(slow);
        self.call_routine(&routines::lock, &[object], false);
        self.jump(done, &[]);
        self.f.switch_to_block(done);
    }

    pub(super) fn unlock(&mut self, object: Value) -> ir::Value {
        let (object, (done, result)) = (self.get(object), self.join_block(I32));
        let [unreserved, other, slow] = [(); 3].map(|()| self.cold_block());
        let word = self.f.ins().load(I32, TRUSTED, object, LOCK_OFFSET as i32);
        // From a count of 0 this borrows, and so matches no reservation.
        let (left, unlocked) = (self.f.ins().iadd_imm_s(word, -i64::from(ONCE)), self.f.ins().iconst(I32, 1));
        self.update_reserved(object, left, left, unreserved);
        self.jump(done, &[unlocked]);

        self.f.switch_to_block(unreserved);
        let held = self.held_once();
        let differs = self.f.ins().icmp(IntCC::NotEqual, word, held);
        self.leave_if(differs, other, &[]);
        let free = self.f.ins().iconst(I32, i64::from(SHARED));
        self.store_in_order(Storage::Int, TRUSTED, (object, LOCK_OFFSET as i32), free);
        self.jump(done, &[unlocked]);

        self.f.switch_to_block(other);
        let monitor = self.monitor(object, slow);
        let reentries = self.f.ins().load(I32, TRUSTED, monitor, REENTRIES_OFFSET as i32);
        self.leave_if(reentries, slow, &[]);
        let owners = [self.reservation(), self.f.ins().iconst(I32, 0)];
        self.swap(monitor, OWNER_OFFSET, owners, slow);
        self.jump(done, &[unlocked]);

        self.f.switch_to_block(slow);
        let unlocked = self.call_quietly(&routines::unlock, &[object], I32);
        self.jump(done, &[unlocked]);
        self.f.switch_to_block(done);
        result
    }
}
