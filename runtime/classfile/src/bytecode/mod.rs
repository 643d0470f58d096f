//! Decodes bytecode (JVMS chapter 6) for the verifier, the translator and the disassembler.
//!
//! Opcodes that differ only in a type or in how an operand is packed decode to one [`Op`]. Branch targets are absolute
//! and lie inside the method, though perhaps not at the start of an instruction.

mod opcodes;

use std::convert::Infallible;
use std::fmt;
use std::sync::LazyLock;

pub use opcodes::opcode_named;

use crate::reader::{Reader, Truncated};
use crate::{Kind, PoolIndex, Storage};

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Instruction<'a> {
    pub offset: u16,
    /// The offset just past the instruction.
    pub next: u16,
    /// After a `wide` prefix, the opcode that it widens.
    pub opcode: u8,
    pub op: Op<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Op<'a> {
    Nop,
    /// A small whole number of the given kind, or `null` as 0.
    Const(Kind, i16),
    /// A constant that takes one slot.
    Ldc(PoolIndex),
    /// A constant that takes two slots.
    Ldc2(PoolIndex),
    Load(Kind, u16),
    Store(Kind, u16),
    Increment(u16, i16),
    /// `Storage::Byte` serves `boolean[]` too.
    ArrayLoad(Storage),
    ArrayStore(Storage),
    /// Drops this many slots.
    Pop(u8),
    /// Copies the top `slots` slots to below the `under` slots beneath them.
    Dup {
        slots: u8,
        under: u8,
    },
    Swap,
    Arithmetic(Kind, Operator),
    Negate(Kind),
    Convert(Kind, Storage),
    /// Gives -1, 0 or 1, and the second field if either operand is NaN.
    Compare(Kind, i8),
    /// Compares one operand with 0 or `null`.
    IfZero(Kind, Comparison, u16),
    If(Kind, Comparison, u16),
    Goto(u16),
    Jsr(u16),
    Ret(u16),
    Switch(Switch<'a>),
    Return(Option<Kind>),
    GetStatic(PoolIndex),
    PutStatic(PoolIndex),
    GetField(PoolIndex),
    PutField(PoolIndex),
    Invoke(Dispatch, PoolIndex),
    New(PoolIndex),
    NewPrimitiveArray(Storage),
    /// Names the element's class.
    NewReferenceArray(PoolIndex),
    /// Names the array's class, and how many lengths are on the stack.
    NewMultiArray(PoolIndex, u8),
    ArrayLength,
    Throw,
    CheckCast(PoolIndex),
    InstanceOf(PoolIndex),
    MonitorEnter,
    MonitorExit,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operator {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    Shl,
    Shr,
    Ushr,
    And,
    Or,
    Xor,
}

impl Operator {
    /// The kind of the right operand, given that of the left: a shift's distance is always an `int`.
    pub fn right_kind(self, left: Kind) -> Kind {
        if matches!(self, Self::Shl | Self::Shr | Self::Ushr) { Kind::Int } else { left }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Comparison {
    Eq,
    Ne,
    Lt,
    Ge,
    Gt,
    Le,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dispatch {
    Virtual,
    Special,
    Static,
    /// The instruction repeats how many slots its arguments take.
    Interface(u8),
    Dynamic,
}

impl Dispatch {
    pub fn has_receiver(self) -> bool {
        !matches!(self, Self::Static | Self::Dynamic)
    }
}

/// A `tableswitch` or a `lookupswitch`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Switch<'a> {
    pub default: u16,
    /// Whether the bytes that align the table are all 0, as old class files must have them.
    pub zero_padding: bool,
    origin: u16,
    /// The first key of a `tableswitch`, whose words are jumps. A `lookupswitch` has a key before each jump.
    low: Option<i32>,
    words: &'a [[u8; 4]],
}

impl<'a> Switch<'a> {
    /// The keys and their targets, in the file's order.
    pub fn cases(self) -> impl ExactSizeIterator<Item = (i32, u16)> + use<'a> {
        self.jumps().map(move |(key, jump)| (key, self.origin.wrapping_add(jump as u16)))
    }

    /// Whether the keys rise strictly, as they must.
    pub fn is_sorted(self) -> bool {
        self.cases().is_sorted_by(|(earlier, _), (later, _)| earlier < later)
    }

    fn jumps(self) -> impl ExactSizeIterator<Item = (i32, i32)> + use<'a> {
        let stride = if self.low.is_some() { 1 } else { 2 };
        self.words.chunks_exact(stride).enumerate().map(move |(position, row)| {
            let key = self.low.map_or(i32::from_be_bytes(row[0]), |low| low + position as i32);
            (key, i32::from_be_bytes(row[stride - 1]))
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("The code ends inside an instruction")]
    Truncated,
    #[error("Bad instruction {0:#04x}")]
    Opcode(u8),
    #[error("Illegal target of jump or branch")]
    Target,
    #[error("Illegal operand")]
    Operand,
}

impl From<Truncated> for DecodeError {
    fn from(_: Truncated) -> Self {
        Self::Truncated
    }
}

impl<'a> Instruction<'a> {
    /// Decodes the instruction that starts at `offset`.
    #[inline(always)]
    pub fn decode(bytecode: &'a [u8], offset: u16) -> Result<Self, DecodeError> {
        match Self::decode_leniently(bytecode, offset)? {
            (instruction, None) => Ok(instruction),
            (_, Some(fault)) => Err(fault),
        }
    }

    /// Gives an instruction whose length is known even if an operand is bad, along with that fault.
    #[inline(always)]
    fn decode_leniently(bytecode: &'a [u8], offset: u16) -> Result<(Self, Option<DecodeError>), DecodeError> {
        let bytecode = &bytecode[..bytecode.len().min(u16::MAX.into())];
        let mut reader = Reader(bytecode.get(offset.into()..).unwrap_or_default());
        let mut opcode = reader.u8()?;
        let wide = opcode == opcodes::WIDE;
        if wide {
            opcode = reader.u8()?;
            if !opcodes::can_widen(opcode) {
                return Err(DecodeError::Opcode(opcode));
            }
        }
        let mut operands = opcodes::Operands { reader, offset, code_length: bytecode.len() as u16, wide, fault: None };
        let op = opcodes::decode(opcode, &mut operands)?;
        Ok((Self { offset, next: (bytecode.len() - operands.reader.0.len()) as u16, opcode, op }, operands.fault))
    }

    /// The offset just past the instruction that starts at `offset`, whether or not its operands are good.
    #[inline]
    pub(crate) fn skip(bytecode: &[u8], offset: u16) -> Result<u16, DecodeError> {
        /// For each opcode, its instructions' length, or 0 if they have no one length.
        static LENGTHS: LazyLock<[u8; 256]> = LazyLock::new(|| {
            std::array::from_fn(|opcode| match Instruction::decode_leniently(&[opcode as u8, 0, 0, 0, 0], 0) {
                Ok((instruction, _)) => instruction.next as u8,
                Err(_) => 0,
            })
        });
        let length = bytecode.get(usize::from(offset)).map_or(0, |&opcode| LENGTHS[usize::from(opcode)]);
        match offset.checked_add(length.into()) {
            Some(next) if length > 0 && usize::from(next) <= bytecode.len() => Ok(next),
            _ => Instruction::decode_leniently(bytecode, offset).map(|(instruction, _)| instruction.next),
        }
    }

    pub fn mnemonic(&self) -> &'static str {
        opcodes::mnemonic(self.opcode)
    }
}

/// The instructions of a method in order, up to the first that cannot be decoded.
pub fn instructions(bytecode: &[u8]) -> impl Iterator<Item = Result<Instruction<'_>, DecodeError>> {
    let mut next = Some(0);
    std::iter::from_fn(move || {
        let offset = next.filter(|&offset| usize::from(offset) < bytecode.len())?;
        let decoded = Instruction::decode(bytecode, offset);
        next = decoded.as_ref().ok().map(|instruction| instruction.next);
        Some(decoded)
    })
}

impl Op<'_> {
    /// Whether the next instruction can run right after this one. It cannot after `jsr`: a `ret` leads there.
    #[inline]
    pub fn falls_through(&self) -> bool {
        !matches!(self, Self::Goto(_) | Self::Jsr(_) | Self::Ret(_) | Self::Switch(_) | Self::Return(_) | Self::Throw)
    }

    /// Visits the offsets that the instruction names.
    #[inline]
    pub fn for_each_target(&self, mut visit: impl FnMut(u16)) {
        let Ok(()) = self.try_for_each_target(|target| {
            visit(target);
            Ok::<_, Infallible>(())
        });
    }

    #[inline]
    pub fn try_for_each_target<E>(&self, mut visit: impl FnMut(u16) -> Result<(), E>) -> Result<(), E> {
        match *self {
            Self::IfZero(.., target) | Self::If(.., target) | Self::Goto(target) | Self::Jsr(target) => visit(target),
            Self::Switch(switch) => {
                switch.cases().map(|(_, target)| target).chain([switch.default]).try_for_each(visit)
            }
            _ => Ok(()),
        }
    }

    /// The constant-pool entry that the instruction names.
    pub fn constant(&self) -> Option<PoolIndex> {
        use Op::*;
        match *self {
            Ldc(index) | Ldc2(index) | Invoke(_, index) => Some(index),
            GetStatic(field) | PutStatic(field) | GetField(field) | PutField(field) => Some(field),
            New(class) | NewReferenceArray(class) | NewMultiArray(class, _) => Some(class),
            CheckCast(class) | InstanceOf(class) => Some(class),
            _ => None,
        }
    }
}

/// Disassembles the instruction, without its offset.
impl fmt::Display for Instruction<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.mnemonic())?;
        if let Some(constant) = self.op.constant() {
            write!(f, " {constant}")?;
        }
        match self.op {
            _ if self.next - self.offset == 1 => Ok(()),
            Op::Const(_, value) => write!(f, " {value}"),
            Op::Load(_, local) | Op::Store(_, local) | Op::Ret(local) => write!(f, " {local}"),
            Op::Increment(local, step) => write!(f, " {local}, {step}"),
            Op::IfZero(.., target) | Op::If(.., target) | Op::Goto(target) | Op::Jsr(target) => write!(f, " {target}"),
            Op::Switch(switch) => {
                switch.cases().try_for_each(|(key, target)| write!(f, " {key}: {target},"))?;
                write!(f, " default: {}", switch.default)
            }
            Op::NewPrimitiveArray(element) => write!(f, " {}", element.name()),
            Op::NewMultiArray(_, dimensions) => write!(f, ", {dimensions}"),
            _ => Ok(()),
        }
    }
}
