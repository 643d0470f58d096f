//! Which monitors a stopped thread holds and waits for, for thread dumps.
//!
//! Frames keep no record of their locks, but a locked object stays live until it is unlocked, so it is among the
//! thread's roots. In an interpreted frame, the handler that would unlock it also says which register it is in.

use cortado_regcode::{Insn, InsnIndex, Reg, RegisterCode};

use super::walk::Frame;
use crate::object::ObjRef;
use crate::{Local, Thread};

pub struct HeldMonitor {
    pub object: Local,
    /// The position in [`Thread::java_frames`] of the frame that locked it, unless that is compiled or native.
    pub frame: Option<usize>,
}

/// The registers of the objects that are unlocked if the instruction at `at` throws, innermost first.
fn lock_registers(code: &RegisterCode, at: InsnIndex) -> Vec<Reg> {
    let mut registers = Vec::new();
    for handler in code.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&at)) {
        let mut steps = code.insns[handler.target.index()..].iter();
        if let Some(&Insn::MonitorExit { object }) =
            steps.find(|insn| !matches!(insn, Insn::Move { .. } | Insn::LoopHeader))
            && !registers.contains(&object)
        {
            registers.push(object);
        }
    }
    registers
}

impl Thread {
    /// The object whose monitor `other` is blocked on, or waiting in.
    pub fn monitor_awaited_by(&self, other: &Thread) -> Option<Local> {
        other.awaited_monitor.get().map(|object| self.duplicate(object))
    }

    /// The monitors that `other` holds, innermost first. One that several frames have locked is listed for each.
    pub fn monitors_held_by(&self, other: &Thread) -> Vec<HeldMonitor> {
        let is_held = |object: &ObjRef| object.lock_owner() == Some(other.id());
        let (mut held, mut depth) = (Vec::new(), 0);
        for frame in other.frames() {
            if let Frame::Interpreted(frame) = frame {
                let code = frame.method().get().code().expect("a method with a frame has code");
                let objects =
                    lock_registers(&code.register, frame.position()).into_iter().map(|reg| frame.root_in(reg));
                held.extend(objects.flatten().filter(is_held).map(|object| (object, Some(depth))));
            }
            depth += frame.count();
        }
        other.update_roots(|object| {
            if is_held(&object) && held.iter().all(|&(known, _)| known != object) {
                held.push((object, None));
            }
            object
        });
        held.into_iter().map(|(object, frame)| HeldMonitor { object: self.root(object), frame }).collect()
    }
}
