//! Leaving compiled code for the interpreter.
//!
//! The exit's cold block leaves the live values in words of the frame and calls here. This rebuilds the objects that were never
//! allocated, takes their locks, and has the interpreter finish every frame of the unit. The compiled frame waits
//! below, holding nothing, and then returns the result.

use std::sync::Arc;

use cortado_regcode::{InsnIndex, Reg};
use cortado_runtime::events::{Event, Location};
use cortado_runtime::interp::{self, ResumedFrame};
use cortado_runtime::object::{freeze, raw};
use cortado_runtime::{Kind, Local, MethodRef, Place, Result, Storage, Thread, Value, vm};
use cortado_ssa::{Boxing, Reason, ShapeData, ShapeSlot};

use crate::code::CompiledCode;
use crate::jit;
use crate::queries::{class_of_id, failure_note};

/// Where a value of a state comes from.
#[derive(Clone, Copy)]
pub enum Source {
    /// A position in [`ExitState::stored`].
    Stored(u32),
    Constant(Kind, u64),
    /// The address of a root cell.
    Cell(u32),
    /// A position in [`ExitState::objects`].
    Virtual(u32),
}

pub struct VirtualObject {
    pub shape: ShapeData,
    pub contents: Vec<Source>,
    /// The array that the shape's boxing names.
    pub cache: Option<Source>,
}

pub struct ExitFrame {
    pub method: MethodRef,
    pub at: InsnIndex,
    pub registers: Vec<(Reg, Source)>,
}

/// The interpreter's frames at an exit. Several guards may share one.
#[derive(Default)]
pub struct ExitState {
    /// The values that are in the frame, each with the number of its word.
    pub stored: Vec<(Kind, u32)>,
    /// Each after those that it refers to.
    pub objects: Vec<VirtualObject>,
    /// The outermost first.
    pub frames: Vec<ExitFrame>,
    pub exception: Option<Source>,
}

pub struct ExitPoint {
    pub state: Arc<ExitState>,
    pub reason: Reason,
    /// The instruction whose speculation failed.
    pub culprit: (MethodRef, InsnIndex),
}

impl ExitPoint {
    /// # Safety
    /// `words` must hold the state's stored values, with no safepoint since they were stored.
    pub unsafe fn take(&self, thread: &Thread, code: &CompiledCode, words: *const u64) -> Result<u64> {
        let (state, (method, at)) = (&*self.state, self.culprit);
        let frames = thread.scope(|| {
            // SAFETY: the caller's promise.
            let read = |&(kind, word)| unsafe { Value::from_bits(thread, kind, words.add(word as usize).read()) };
            let stored: Vec<Value> = state.stored.iter().map(read).collect();

            let culprit = method.code().expect("the method has been compiled");
            // A check of validity may have been hoisted under another name, and is no speculation's fault.
            let reason = if code.is_valid() { self.reason } else { Reason::Invalidated };
            if code.is_valid() && reason != Reason::TierChange {
                culprit.profile().note(at, failure_note(reason));
                jit().retire(code);
            }
            let at = Location { method, offset: culprit.bytecode_offset(at) };
            vm().events.emit(Event::Deoptimized { unit: code.unit(), at, reason: &reason });
            thread.with_heap_reserve(|| state.rebuild(thread, &stored))
        })?;
        // SAFETY: the builder took the states from the methods' own liveness, and no safepoint has followed `rebuild`.
        unsafe { interp::resume(thread, &frames) }
    }
}

impl ExitState {
    /// Also makes the state's exception pending.
    fn rebuild(&self, thread: &Thread, stored: &[Value]) -> Result<Vec<ResumedFrame>> {
        let mut objects: Vec<Local> = Vec::new();
        // SAFETY: a constant is a number or `null`, and the code owns its cells.
        let value = |source: Source, objects: &[Local]| unsafe {
            match source {
                Source::Stored(index) => stored[index as usize],
                Source::Constant(kind, bits) => Value::from_bits(thread, kind, bits),
                Source::Cell(cell) => {
                    Value::from_bits(thread, Kind::Ref, raw::load(cell as usize, Storage::Ref, false))
                }
                Source::Virtual(index) => objects[index as usize].into(),
            }
        };
        for VirtualObject { shape, contents, cache } in &self.objects {
            if let Some((boxing, cache)) = shape.boxing.zip(cache.and_then(|cache| value(cache, &objects).reference()))
                && let Some(cached) = cached_box(thread, boxing, cache, contents.first().map(|&it| value(it, &objects)))
            {
                objects.push(cached);
                continue;
            }
            let class = class_of_id(shape.class);
            let object = shape
                .array_length
                .map_or_else(|| thread.new_instance(class), |length| thread.new_array(class, length))?;
            let values = contents.iter().map(|&source| value(source, &objects));
            let own_slots = shape.own_slots.iter().map(|slot| (slot, object.into()));
            for (&slot, value) in shape.slots.iter().zip(values).chain(own_slots) {
                let place = match slot {
                    // SAFETY: the shape lists fields of its class.
                    ShapeSlot::Field { offset, storage } => unsafe {
                        Place::new(Some(object), offset as usize, storage, false)
                    },
                    ShapeSlot::Element(index) => {
                        Place::element(object, index as usize).expect("the shape's indices are in range")
                    }
                };
                place.set(value);
            }
            (0..shape.locks).for_each(|_| thread.monitor_enter(object));
            objects.push(object);
        }
        freeze();
        if let Some(exception) = self.exception.and_then(|source| value(source, &objects).reference()) {
            let _ = thread.throw_object(exception);
        }
        let frame = |&ExitFrame { method, at, ref registers }: &ExitFrame| ResumedFrame {
            method,
            at,
            registers: registers.iter().map(|&(reg, source)| (reg, value(source, &objects).to_bits())).collect(),
        };
        Ok(self.frames.iter().map(frame).collect())
    }
}

/// A shape leaves out a value of 0.
fn cached_box(thread: &Thread, boxing: Boxing, cache: Local, value: Option<Value>) -> Option<Local> {
    let value = match value {
        Some(Value::Int(value)) => value.into(),
        Some(Value::Long(value)) => value,
        _ => 0,
    };
    Place::element(cache, value.checked_sub(boxing.lowest.into())?.try_into().ok()?)?.get(thread).reference()
}
