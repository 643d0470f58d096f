//! The common case of every instruction but calls. [`encode`](super::encode) says what is in each cell.

use cortado_regcode::{BinaryOp, Condition, Kind, Storage, UnaryOp};

use super::cell::{Fp, Next, Pc, handlers};
use super::fusion::{ALONE, SEQUELS};
use super::slow::{loop_due, poll, slow};
use crate::class::{HubRef, TypeTest};
use crate::object::{self, ObjRef, raw};
use crate::profile::{BranchProfile, Count, Counter, DivisorProfile, TypeProfile};
use crate::{ClassRef, Thread};

/// The value in an `Option`, or a jump to the slow path.
macro_rules! or_slow {
    ($value:expr, $pc:ident, $fp:ident, $thread:ident) => {
        match $value {
            Some(value) => value,
            None => return $crate::interp::slow::slow($pc, $fp, $thread),
        }
    };
}
pub(super) use or_slow;

/// Something in low memory that a cell names by its address.
#[inline(always)]
pub unsafe fn named<'a, T>(address: u32) -> &'a T {
    // SAFETY: the encoder stored the address of a `T` that lives as long as the method.
    unsafe { &*(address as usize as *const T) }
}

/// Stores a result and goes on as `THEN` says, which is a position in [`SEQUELS`].
#[inline(always)]
pub unsafe fn finish<const THEN: usize>(pc: Pc, fp: Fp, thread: &Thread, result: u64) -> u64 {
    // SAFETY: callers are handlers whose result goes to `a`.
    unsafe {
        fp.set(pc.cell().a, result);
        (const { SEQUELS[THEN] })(pc.next(), fp, thread, result)
    }
}

/// Every jump polls. That costs less than a second set of handlers for backward ones.
#[inline(always)]
unsafe fn jump_to(target: Pc, fp: Fp, thread: &Thread) -> u64 {
    // SAFETY: callers pass a position in the frame's method.
    unsafe { if thread.is_past_java_limit(fp.0) { poll(target, fp, thread) } else { target.go(fp, thread) } }
}

/// A switch whose keys are close together, as distances from its cell.
pub struct DenseSwitch {
    pub first_key: i32,
    pub distances: Box<[u32]>,
    pub default: u32,
}

handlers! {
    #[inline(always)]
    pub fn constant<const THEN: usize>(pc, fp, thread) {
        finish::<THEN>(pc, fp, thread, pc.cell().c().into())
    }

    pub fn wide_constant(pc, fp, thread) {
        fp.set(pc.cell().a, pc.next().cell().bits());
        pc.next().next().go(fp, thread)
    }

    #[inline(always)]
    pub fn copy<const THEN: usize>(pc, fp, thread) {
        finish::<THEN>(pc, fp, thread, fp.get(pc.cell().b))
    }

    pub fn unary<const OP: usize>(pc, fp, thread) {
        finish::<ALONE>(pc, fp, thread, const { UnaryOp::ALL[OP] }.eval([fp.get(pc.cell().b)]))
    }

    #[inline(always)]
    pub fn binary<const OP: usize, const IMMEDIATE: bool, const THEN: usize>(pc, fp, thread) {
        let (op, cell) = (const { BinaryOp::ALL[OP] }, pc.cell());
        let rhs = if IMMEDIATE { i64::from(cell.c() as i32) as u64 } else { fp.get(cell.c() as u16) };
        if op.divides_integers() && Condition::Eq.eval(op.result(), rhs, 0) {
            return slow(pc, fp, thread);
        }
        finish::<THEN>(pc, fp, thread, op.eval([fp.get(cell.b), rhs]))
    }

    #[inline(always)]
    pub fn branch<const KIND: usize, const CONDITION: usize, const IMMEDIATE: bool, const PROFILED: bool>(pc, fp, thread) {
        let cell = pc.cell();
        let rhs = if IMMEDIATE { i64::from(cell.b as i16) as u64 } else { fp.get(cell.b) };
        let profile = || named::<BranchProfile>(pc.next().cell().bits() as u32);
        if const { Condition::ALL[CONDITION] }.eval(const { Kind::ALL[KIND] }, fp.get(cell.a), rhs) {
            if PROFILED {
                profile().taken.bump();
            }
            jump_to(pc.plus(cell.c()), fp, thread)
        } else if PROFILED {
            profile().not_taken.bump();
            pc.next().next().go(fp, thread)
        } else {
            pc.next().go(fp, thread)
        }
    }

    pub fn jump(pc, fp, thread) {
        jump_to(pc.plus(pc.cell().c()), fp, thread)
    }

    pub fn dense_switch(pc, fp, thread) {
        let table = &*(pc.next().cell().bits() as *const DenseSwitch);
        let index = (fp.get(pc.cell().a) as i32).wrapping_sub(table.first_key) as u32;
        jump_to(pc.plus(table.distances.get(index as usize).copied().unwrap_or(table.default)), fp, thread)
    }

    /// The `c` cases follow, each a key in the high half and a distance in the low, and then the default.
    pub fn sparse_switch(pc, fp, thread) {
        let key = fp.get(pc.cell().a) as i32;
        let case = |index: usize| Pc(pc.0.add(1 + index)).cell().bits();
        let count = pc.cell().c() as usize;
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = (low + high) / 2;
            if ((case(middle) >> 32) as i32) < key { low = middle + 1 } else { high = middle }
        }
        let found = if (case(low) >> 32) as i32 == key { low } else { count };
        jump_to(pc.plus(case(found) as u32), fp, thread)
    }

    #[inline(always)]
    pub fn return_value(pc, fp, thread) {
        Next::returning(fp, fp.get(pc.cell().a)).go(thread)
    }

    /// Comes before the return from a constructor that sets final fields.
    pub fn freeze(pc, fp, thread) {
        object::freeze();
        pc.next().go(fp, thread)
    }

    pub fn count(pc, fp, thread) {
        named::<Count>(pc.cell().c()).bump();
        pc.next().go(fp, thread)
    }

    pub fn count_iteration(pc, fp, thread) {
        if named::<Counter>(pc.cell().c()).tick() { loop_due(pc, fp, thread) } else { pc.next().go(fp, thread) }
    }

    /// `b` says whether the divisor is a `long`.
    pub fn record_divisor(pc, fp, thread) {
        let bits = fp.get(pc.cell().a);
        named::<DivisorProfile>(pc.cell().c()).record(if pc.cell().b == 0 { (bits as i32).into() } else { bits as i64 });
        pc.next().go(fp, thread)
    }

    pub fn record_type(pc, fp, thread) {
        named::<TypeProfile>(pc.cell().c()).record(fp.object(pc.cell().a).map(ObjRef::hub));
        pc.next().go(fp, thread)
    }

    #[inline(always)]
    pub fn get_field<const STORAGE: usize, const VOLATILE: bool, const THEN: usize>(pc, fp, thread) {
        let address = or_slow!(fp.object(pc.cell().b), pc, fp, thread).address() + pc.cell().c() as usize;
        finish::<THEN>(pc, fp, thread, raw::load(address, const { Storage::ALL[STORAGE] }, VOLATILE))
    }

    pub fn put_field<const STORAGE: usize, const VOLATILE: bool>(pc, fp, thread) {
        let address = or_slow!(fp.object(pc.cell().b), pc, fp, thread).address() + pc.cell().c() as usize;
        raw::store(address, const { Storage::ALL[STORAGE] }, VOLATILE, fp.get(pc.cell().a));
        pc.next().go(fp, thread)
    }

    /// Also loads a resolved constant from its root cell.
    pub fn get_static<const STORAGE: usize, const VOLATILE: bool>(pc, fp, thread) {
        finish::<ALONE>(pc, fp, thread, raw::load(pc.cell().c() as usize, const { Storage::ALL[STORAGE] }, VOLATILE))
    }

    pub fn put_static<const STORAGE: usize, const VOLATILE: bool>(pc, fp, thread) {
        raw::store(pc.cell().c() as usize, const { Storage::ALL[STORAGE] }, VOLATILE, fp.get(pc.cell().a));
        pc.next().go(fp, thread)
    }

    #[inline(always)]
    pub fn array_length<const THEN: usize>(pc, fp, thread) {
        finish::<THEN>(pc, fp, thread, or_slow!(fp.object(pc.cell().b), pc, fp, thread).length() as u64)
    }

    #[inline(always)]
    pub fn array_load<const STORAGE: usize, const THEN: usize>(pc, fp, thread) {
        let (storage, cell) = (const { Storage::ALL[STORAGE] }, pc.cell());
        let array = or_slow!(fp.object(cell.b), pc, fp, thread);
        let address = or_slow!(array.element(storage, fp.get(cell.c() as u16) as i32), pc, fp, thread);
        finish::<THEN>(pc, fp, thread, raw::load(address, storage, false))
    }

    #[inline(always)]
    pub fn array_store<const STORAGE: usize>(pc, fp, thread) {
        let (storage, cell) = (const { Storage::ALL[STORAGE] }, pc.cell());
        let array = or_slow!(fp.object(cell.b), pc, fp, thread);
        let address = or_slow!(array.element(storage, fp.get(cell.c() as u16) as i32), pc, fp, thread);
        let mut bits = fp.get(cell.a);
        match storage {
            Storage::Byte => bits &= u64::from(array.hub().byte_mask),
            Storage::Ref if fp.object(cell.a).is_some_and(|value| !array.hub().accepts_element(value.hub())) => {
                return slow(pc, fp, thread);
            }
            _ => {}
        }
        raw::store(address, storage, false, bits);
        pc.next().go(fp, thread)
    }

    pub fn new_instance(pc, fp, thread) {
        let hub = HubRef::from_address(pc.cell().c()).unwrap_unchecked();
        finish::<ALONE>(pc, fp, thread, or_slow!(thread.try_new_instance(hub), pc, fp, thread).address() as u64)
    }

    pub fn new_array(pc, fp, thread) {
        let hub = HubRef::from_address(pc.cell().c()).unwrap_unchecked();
        let array = or_slow!(thread.try_new_array(hub, fp.get(pc.cell().b) as i32), pc, fp, thread);
        finish::<ALONE>(pc, fp, thread, array.address() as u64)
    }

    pub fn check_cast<const BY_WORD: bool>(pc, fp, thread) {
        match fp.object(pc.cell().b) {
            Some(object) if !is_instance::<BY_WORD>(object, pc) => slow(pc, fp, thread),
            _ => pc.next().go(fp, thread),
        }
    }

    pub fn instance_of<const BY_WORD: bool>(pc, fp, thread) {
        finish::<ALONE>(pc, fp, thread, fp.object(pc.cell().b).is_some_and(|object| is_instance::<BY_WORD>(object, pc)).into())
    }

    pub fn monitor_enter(pc, fp, thread) {
        let locked = fp.object(pc.cell().b).is_some_and(|object| thread.try_lock(object));
        if locked { pc.next().go(fp, thread) } else { slow(pc, fp, thread) }
    }

    pub fn monitor_exit(pc, fp, thread) {
        let unlocked = fp.object(pc.cell().b).is_some_and(|object| thread.try_unlock(object));
        if unlocked { pc.next().go(fp, thread) } else { slow(pc, fp, thread) }
    }
}

/// `BY_WORD` says that the class is found by its depth in the display.
#[inline(always)]
unsafe fn is_instance<const BY_WORD: bool>(object: ObjRef, pc: Pc) -> bool {
    // SAFETY: quickening stored a class.
    let class = unsafe { ClassRef::from_address(pc.cell().c()).unwrap_unchecked() };
    if BY_WORD {
        object.hub().has_at(TypeTest::display_offset(class), class)
    } else {
        object.hub().is_subtype_of(class)
    }
}
