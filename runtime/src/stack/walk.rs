//! The stack walker. The thread must be the current one, or stopped.

use cortado_regcode::{InsnIndex, Reg};

use super::{Activation, Anchor, CompiledSite, Exit, FrameRecord, Tier};
use crate::interp::{self, Register};
use crate::object::ObjRef;
use crate::{Local, MethodRef, Thread, vm};

/// One method's frame as Java sees it, whether or not it was inlined.
#[derive(Clone, Copy)]
pub struct JavaFrame {
    pub method: MethodRef,
    /// `None` in a native method.
    pub position: Option<InsnIndex>,
    pub tier: Tier,
}

impl JavaFrame {
    pub fn bytecode_offset(&self) -> Option<u16> {
        Some(self.method.code()?.bytecode_offset(self.position?))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Frame {
    Interpreted(interp::Frame),
    Compiled { site: &'static CompiledSite, stack_pointer: usize },
    Native(MethodRef),
}

impl Frame {
    /// How many Java frames it stands for.
    pub fn count(self) -> usize {
        if let Self::Compiled { site, .. } = self { site.positions.len() } else { 1 }
    }
}

struct Frames {
    anchor: *const Anchor,
    /// The next frame of the anchor's activation.
    exit: Exit,
}

impl Frames {
    fn next_in(&mut self, activation: Activation) -> Option<Frame> {
        match activation {
            Activation::Native(method) => {
                (std::mem::replace(&mut self.exit.frame, 1) == 0).then_some(Frame::Native(method))
            }
            _ if self.exit.frame == 0 => None,
            Activation::Interpreted => {
                // SAFETY: the interpreter records its frame whenever it calls out.
                let frame = unsafe { interp::Frame::at(self.exit.pc, self.exit.frame as *mut Register) }?;
                self.exit = frame.exit_of_caller();
                Some(Frame::Interpreted(frame))
            }
            Activation::Compiled => {
                // SAFETY: stubs record their frame, and compiled code keeps the chain of frame pointers.
                let record = unsafe { &*(self.exit.frame as *const FrameRecord) };
                let site = vm().compiler?.site_at(record.return_address)?;
                let stack_pointer = self.exit.frame + size_of::<FrameRecord>();
                self.exit.frame = record.caller as usize;
                Some(Frame::Compiled { site, stack_pointer })
            }
        }
    }
}

impl Iterator for Frames {
    type Item = Frame;

    fn next(&mut self) -> Option<Frame> {
        loop {
            // SAFETY: an anchor stays on the native stack for as long as it is in the chain.
            let anchor = unsafe { self.anchor.as_ref() }?;
            if let Some(frame) = self.next_in(anchor.activation) {
                return Some(frame);
            }
            (self.anchor, self.exit) = (anchor.outer, anchor.outer_exit);
        }
    }
}

impl Thread {
    pub(super) fn frames(&self) -> impl Iterator<Item = Frame> {
        Frames { anchor: self.anchor.get(), exit: self.exit.get() }
    }

    /// The thread's frames, innermost first.
    pub fn java_frames(&self) -> impl Iterator<Item = JavaFrame> {
        self.frames().flat_map(|frame| {
            let (single, inlined, tier) = match frame {
                Frame::Interpreted(frame) => {
                    (Some((frame.method(), Some(frame.position()))), &[][..], Tier::Interpreter)
                }
                Frame::Compiled { site, .. } => (None, &*site.positions, site.tier),
                Frame::Native(method) => (Some((method, None)), &[][..], Tier::Interpreter),
            };
            let inlined = inlined.iter().map(|&(method, position)| (method, Some(position)));
            single.into_iter().chain(inlined).map(move |(method, position)| JavaFrame { method, position, tier })
        })
    }

    /// The object in a parameter of the frame at `depth` in [`java_frames`](Self::java_frames), provided that the
    /// frame is interpreted and the parameter is still live.
    pub fn reference_parameter(&self, depth: usize, index: u16) -> Option<Local> {
        match self.frames().flat_map(|frame| std::iter::repeat_n(frame, frame.count())).nth(depth)? {
            Frame::Interpreted(frame) => frame.root_in(Reg(index)).map(|object| self.root(object)),
            _ => None,
        }
    }

    /// Where each of the thread's compiled frames is waiting.
    pub(crate) fn return_addresses(&self) -> impl Iterator<Item = usize> {
        self.frames().filter_map(|frame| {
            let Frame::Compiled { stack_pointer, .. } = frame else { return None };
            // SAFETY: the record of the frame's callee lies right below its stack pointer.
            Some(unsafe { &*(stack_pointer as *const FrameRecord).sub(1) }.return_address)
        })
    }

    /// Passes each reference that the thread holds through `update`, once. Returns how many of those in compiled
    /// frames it changed.
    pub(crate) fn update_roots(&self, mut update: impl FnMut(ObjRef) -> ObjRef) -> usize {
        for field in [&self.pending, &self.object] {
            field.set(field.get().map(&mut update));
        }
        for slot in self.locals.slots() {
            slot.set_unmarked(slot.get().map(&mut update));
        }
        let mut update_word = |word: *mut Register| {
            // SAFETY: the frame's map says that the word holds a reference.
            unsafe {
                let new = ObjRef::to_bits(ObjRef::from_bits(*word).map(&mut update));
                word.replace(new) != new
            }
        };
        let mut moved = 0;
        for frame in self.frames() {
            match frame {
                Frame::Interpreted(frame) => frame.for_each_root(|word| _ = update_word(word)),
                Frame::Compiled { site, stack_pointer } => {
                    moved += site
                        .roots
                        .iter()
                        .filter(|&&offset| update_word((stack_pointer + offset as usize) as _))
                        .count();
                }
                Frame::Native(_) => {}
            }
        }
        moved
    }
}
