//! Decodes the `StackMapTable` attribute (JVMS 4.7.4) into whole frames.

use smallvec::SmallVec;

use super::frame::Frame;
use super::operands::Boundaries;
use super::types::Type;
use super::{Fault, Hierarchy, Verified, Verifier, ensure, malformed, misplaced};
use crate::bytecode::{Instruction, Op};
use crate::reader::{Reader, Truncated};

/// The types whose tags, 0 to 6, have no operand.
const SIMPLE_TYPES: [Type; 7] =
    [Type::TOP, Type::INT, Type::FLOAT, Type::DOUBLE, Type::LONG, Type::NULL, Type::UNINITIALIZED_THIS];

/// The frames that a method declares, in order of offset.
#[derive(Default)]
pub(super) struct StackMap {
    pub offsets: Vec<u16>,
    pub frames: Vec<Frame>,
}

impl StackMap {
    pub fn get(&self, offset: u16) -> Option<&Frame> {
        self.frames.get(self.offsets.binary_search(&offset).ok()?)
    }
}

impl<E> From<Truncated> for Box<Fault<E>> {
    fn from(_: Truncated) -> Self {
        malformed("StackMapTable is cut short")
    }
}

/// Each frame is written as a change to the one before.
struct Decoder<'d, 'v, 'a, H: Hierarchy> {
    verifier: &'d mut Verifier<'v, 'a, H>,
    boundaries: &'d Boundaries,
    data: Reader<'a>,
    frame: Frame,
    /// How many slots of locals `frame` declares.
    declared: usize,
}

impl<H: Hierarchy> Verifier<'_, '_, H> {
    /// The current frame must be the one on entry to the method.
    pub(super) fn read_stack_map(&mut self, parameter_slots: usize, boundaries: &Boundaries) -> Verified<H, StackMap> {
        let Some(data @ [_, ..]) = self.code.attributes.get("StackMapTable") else { return Ok(StackMap::default()) };
        let (frame, length) = (self.frame.clone(), self.code.bytecode.len());
        let mut decoder = Decoder { verifier: self, boundaries, data: Reader(data), frame, declared: parameter_slots };
        let count = decoder.data.u16()?;
        let room = data.len().min(count.into());
        let mut map = StackMap { offsets: Vec::with_capacity(room), frames: Vec::with_capacity(room) };
        let mut base = 0;
        for _ in 0..count {
            let offset = base + usize::from(decoder.next_frame()?);
            ensure!(
                offset < length && boundaries.contains(offset),
                "Stack map frame at {offset}, where no instruction starts"
            );
            let stack = std::mem::take(&mut decoder.frame.stack);
            map.offsets.push(offset as u16);
            map.frames.push(Frame {
                stack,
                locals: decoder.frame.locals.clone(),
                subroutines: Vec::new(),
                ..decoder.frame
            });
            base = offset + 1;
        }
        if !decoder.data.0.is_empty() {
            return Err(malformed("StackMapTable has bytes after its last frame"));
        }
        Ok(map)
    }
}

impl<H: Hierarchy> Decoder<'_, '_, '_, H> {
    /// Gives the frame's `offset_delta`.
    fn next_frame(&mut self) -> Verified<H, u16> {
        let tag = self.data.u8()?;
        let delta = if tag < 128 { u16::from(tag % 64) } else { self.data.u16()? };
        match tag {
            0..64 | 251 => {}
            64..128 | 247 => self.read_operands(1)?,
            128..247 => return Err(malformed(format_args!("StackMapTable has reserved frame type {tag}"))),
            248..251 => self.chop(251 - tag)?,
            252..255 => self.read_locals(u16::from(tag - 251))?,
            255 => {
                // Writing over the last frame, rather than starting afresh, keeps the parts that are equal shared.
                let previous = std::mem::take(&mut self.declared);
                self.frame.this_is_uninitialized = false;
                let locals = self.data.u16()?;
                self.read_locals(locals)?;
                (self.declared..previous).for_each(|slot| self.frame.set_local(slot, Type::TOP));
                let operands = self.data.u16()?;
                self.read_operands(operands)?;
            }
        }
        Ok(delta)
    }

    fn chop(&mut self, count: u8) -> Verified<H> {
        for _ in 0..count {
            let last =
                self.declared.checked_sub(1).ok_or_else(|| malformed("StackMapTable removes too many locals"))?;
            self.declared = last - usize::from(self.frame.locals.get(last) == Type::SECOND_HALF);
            (self.declared..=last).for_each(|slot| self.frame.set_local(slot, Type::TOP));
        }
        let (uninitialized, cost) = self.frame.locals.uninitialized();
        self.frame.this_is_uninitialized = uninitialized.iter().any(|&(_, held)| held == Type::UNINITIALIZED_THIS);
        self.verifier.budget.spend(cost)
    }

    fn read_locals(&mut self, count: u16) -> Verified<H> {
        let locals = self.read_slots(count, usize::from(self.verifier.code.max_locals) - self.declared, "locals")?;
        self.frame.this_is_uninitialized |= locals.contains(&Type::UNINITIALIZED_THIS);
        (self.declared..).zip(&locals).for_each(|(slot, &local)| self.frame.set_local(slot, local));
        self.declared += locals.len();
        Ok(())
    }

    fn read_operands(&mut self, count: u16) -> Verified<H> {
        self.frame.stack = self.read_slots(count, self.verifier.code.max_stack.into(), "operands")?.into_vec();
        Ok(())
    }

    /// Reads `count` types, which must fit in `room` slots.
    fn read_slots(&mut self, count: u16, room: usize, what: &str) -> Verified<H, SmallVec<[Type; 16]>> {
        let mut slots = SmallVec::new();
        for _ in 0..count {
            self.read_type()?.halves().for_each(|half| slots.push(half));
        }
        if slots.len() > room {
            return Err(misplaced(format_args!("StackMapTable has more {what} than the method")));
        }
        Ok(slots)
    }

    fn read_type(&mut self) -> Verified<H, Type> {
        Ok(match self.data.u8()? {
            tag @ 0..7 => SIMPLE_TYPES[usize::from(tag)],
            7 => self
                .verifier
                .class_operand(self.data.index()?)
                .map_err(|_| malformed("StackMapTable has a bad class index"))?,
            8 => {
                let offset = self.data.u16()?;
                let maker = Instruction::decode(self.verifier.code.bytecode, offset);
                if !(self.boundaries.contains(offset) && matches!(maker, Ok(Instruction { op: Op::New(_), .. }))) {
                    return Err(misplaced(format_args!("StackMapTable expects a new instruction at offset {offset}")));
                }
                Type::uninitialized(offset)
            }
            tag => return Err(malformed(format_args!("StackMapTable has unknown verification type {tag}"))),
        })
    }
}
