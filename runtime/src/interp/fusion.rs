//! Fused pairs: one handler for a cell and the one after it, which saves a dispatch.
//!
//! The second cell keeps its own handler, so jumps to it, its slow path and its position are as before. Only code that
//! keeps no profile is fused, since other code leaves the interpreter before it repays the work.

use std::sync::atomic::{AtomicU8, Ordering};

use cortado_regcode::{BinaryOp, Condition, Kind, Storage};

use super::cell::{Cell, Fp, Handler, Pc};
use super::handlers as run;
use crate::Thread;

/// What a cell does, as far as pairs care.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Part {
    Constant,
    Copy,
    Length,
    Binary {
        op: BinaryOp,
        immediate: bool,
    },
    /// An operation that takes one operand straight from the cell before. That halves the latency of floating point.
    Chained {
        op: BinaryOp,
        on_left: bool,
    },
    Field(Storage),
    Load(Storage),
    Store(Storage),
    Branch {
        kind: Kind,
        condition: Condition,
        immediate: bool,
    },
    Return,
}

/// Goes on at a cell, given the result of the one before.
pub type Sequel = unsafe fn(Pc, Fp, &Thread, u64) -> u64;

/// The position in [`SEQUELS`] of a plain dispatch.
pub const ALONE: usize = 0;

/// Lists the parts that can come first or second, each with its handler, and then those that only come second.
macro_rules! parts {
    (
        { $($part:expr => $handler:ident[$($arg:expr),*];)* }
        { $($second:expr => $second_handler:ident[$($second_arg:expr),*];)* }
        $($op:ident $on_left:literal),*
    ) => {
        /// Position 0 stands for any other cell.
        const PARTS: &[Option<Part>] =
            &[None, $(Some($part),)* $(Some($second),)* $(Some(Part::Chained { op: $op, on_left: $on_left })),*];

        // SAFETY: a sequel is called for a cell that is its part.
        pub const SEQUELS: &[Sequel] = unsafe { &[
            |pc, fp, thread, _| pc.go(fp, thread),
            $(|pc, fp, thread, _| run::$handler::<$({ $arg },)* ALONE>(pc, fp, thread),)*
            $(|pc, fp, thread, _| run::$second_handler::<$({ $second_arg }),*>(pc, fp, thread),)*
            $(chained::<{ $op as usize }, $on_left>),*
        ] };

        fn leading<const THEN: usize>(first: u8) -> Option<Handler> {
            let handlers = [$(run::$handler::<$({ $arg },)* THEN> as Handler),*];
            handlers.get(usize::from(first.checked_sub(1)?)).copied()
        }
    };
}

/// Spells out the rows of [`parts`] that come in families.
macro_rules! families {
    (
        binary: $($op:ident $immediate:literal),*;
        fields: $($field:ident),*;
        arrays: $($array:ident),*;
        branches: $($kind:ident $condition:ident $against_immediate:literal),*;
        chained: $($chained:ident),*;
    ) => {
        parts! {{
            Part::Constant => constant[];
            Part::Copy => copy[];
            Part::Length => array_length[];
            $(Part::Binary { op: $op, immediate: $immediate } => binary[$op as usize, $immediate];)*
            $(Part::Field(Storage::$field) => get_field[Storage::$field as usize, false];)*
            $(Part::Load(Storage::$array) => array_load[Storage::$array as usize];)*
        } {
            Part::Return => return_value[];
            $(Part::Store(Storage::$array) => array_store[Storage::$array as usize];)*
            $(Part::Branch { kind: Kind::$kind, condition: Condition::$condition, immediate: $against_immediate }
                => branch[Kind::$kind as usize, Condition::$condition as usize, $against_immediate, false];)*
        }
            $($chained true, $chained false),*
        }
    };
}

use BinaryOp::{DAdd, DDiv, DMul, DSub, IAdd, IAnd, IMul, ISub, LAdd, LAnd};

families! {
    binary: IAdd true, IAdd false, ISub true, ISub false, IMul false, IAnd true, LAdd false, LAnd false,
        DAdd false, DSub false, DMul false, DDiv false;
    fields: Int, Double, Ref;
    arrays: Byte, Int, Double, Ref;
    branches: Int Eq true, Int Ne true, Int Lt true, Int Ge true, Int Eq false, Int Ne false, Int Lt false,
        Int Ge false, Int Gt false, Int Le false, Ref Eq true, Ref Ne true;
    chained: DAdd, DSub, DMul, DDiv;
}

#[inline(always)]
unsafe fn chained<const OP: usize, const ON_LEFT: bool>(pc: Pc, fp: Fp, thread: &Thread, earlier: u64) -> u64 {
    // SAFETY: the cell is this operation, on two registers.
    unsafe {
        let operands = if ON_LEFT { [earlier, fp.get(pc.cell().c() as u16)] } else { [fp.get(pc.cell().b), earlier] };
        run::finish::<ALONE>(pc, fp, thread, const { BinaryOp::ALL[OP] }.eval(operands))
    }
}

fn position(part: Part) -> Option<u8> {
    PARTS.iter().position(|&listed| listed == Some(part)).map(|position| position as u8)
}

fn pair(first: u8, second: u8) -> Option<Handler> {
    const { assert!(PARTS.len() == 48) };
    seq_macro::seq!(THEN in 1..48 {
        match second {
            #(THEN => leading::<THEN>(first),)*
            _ => None,
        }
    })
}

/// For each cell of a method, its position in [`PARTS`].
pub struct Pairs(Box<[AtomicU8]>);

impl Pairs {
    pub fn new(cells: usize) -> Self {
        Self((0..cells).map(|_| AtomicU8::new(0)).collect())
    }

    /// Says what a cell does, once its operands are final, and fuses it with its neighbours.
    pub fn learn(&self, cells: &[Cell], index: usize, part: Part) {
        // Release pairs with the Acquire below: whoever fuses this cell has seen its operands.
        self.0[index].store(position(part).unwrap_or(0), Ordering::Release);
        (index.saturating_sub(1)..(index + 1).min(cells.len() - 1)).for_each(|first| self.fuse(cells, first));
    }

    fn fuse(&self, cells: &[Cell], index: usize) {
        let [first, mut second] = [index, index + 1].map(|index| self.0[index].load(Ordering::Acquire));
        if let Some(Part::Binary { op, immediate: false }) = PARTS[usize::from(second)] {
            second = chain(&cells[index], &cells[index + 1], op).and_then(position).unwrap_or(second);
        }
        pair(first, second).inspect(|&handler| cells[index].quicken(handler, cells[index].c()));
    }
}

/// The operation in `second` as one that takes the result of `first`, if it does.
fn chain(first: &Cell, second: &Cell, op: BinaryOp) -> Option<Part> {
    let on_left = second.b == first.a;
    (on_left || second.c() == first.a.into()).then_some(Part::Chained { op, on_left })
}
