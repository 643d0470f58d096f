//! The instructions of register code.
//!
//! A register holds one value of any kind; `long` and `double` take one register, not two. A method's parameters,
//! the receiver first, arrive in registers `0..n`. Every instruction reads all of its operands before it writes its
//! result, and writes nothing if it throws, so the result may share a register with an operand.

use crate::{BinaryOp, Condition, Kind, PoolIndex, Storage, UnaryOp};

/// A slot of an interpreter frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Reg(pub u16);

impl Reg {
    pub fn index(self) -> usize {
        self.0.into()
    }

    pub fn holding(self, kind: Kind) -> TypedReg {
        TypedReg { reg: self, kind }
    }
}

/// A register together with the kind of value that it holds at some point.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypedReg {
    pub reg: Reg,
    pub kind: Kind,
}

/// A position in [`RegisterCode::insns`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct InsnIndex(pub u32);

impl InsnIndex {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

/// The right-hand side of an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Reg(Reg),
    /// An `int`, a sign-extended `long`, or 0 for `null`. Never floating point, and never a zero divisor.
    Imm(i32),
}

/// The element type that `newarray` or `anewarray` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    Primitive(Storage),
    Class(PoolIndex),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Insn {
    /// A number, or `null`. A 32-bit value is zero-extended.
    Const {
        kind: Kind,
        dst: Reg,
        bits: u64,
    },
    Move {
        kind: Kind,
        dst: Reg,
        src: Reg,
    },
    Unary {
        op: UnaryOp,
        dst: Reg,
        src: Reg,
    },
    Binary {
        op: BinaryOp,
        dst: Reg,
        lhs: Reg,
        rhs: Operand,
    },

    /// Goes to `target` if the condition holds. `lcmp`, `fcmp` and `dcmp` are folded into the branch that follows them.
    Branch {
        kind: Kind,
        condition: Condition,
        lhs: Reg,
        rhs: Operand,
        target: InsnIndex,
    },
    Jump {
        target: InsnIndex,
    },
    Switch {
        key: Reg,
        table: Box<SwitchTable>,
    },
    /// Does nothing. Every backward branch, jump, switch case and handler edge lands on one, so every cycle has one:
    /// this is where loops are counted and where they enter compiled code.
    LoopHeader,
    Return {
        value: Option<TypedReg>,
    },
    Throw {
        exception: Reg,
    },

    /// A constant that needs resolving: a string, class, method type, method handle or dynamic constant.
    LoadConstant {
        kind: Kind,
        dst: Reg,
        constant: PoolIndex,
    },
    /// The `Class` object of the method's own class, which a static `synchronized` method locks.
    LoadOwnClass {
        dst: Reg,
    },
    GetField {
        storage: Storage,
        dst: Reg,
        object: Reg,
        field: PoolIndex,
    },
    /// Like every store, this truncates to `storage`; a `boolean` keeps its lowest bit.
    PutField {
        storage: Storage,
        object: Reg,
        value: Reg,
        field: PoolIndex,
    },
    GetStatic {
        storage: Storage,
        dst: Reg,
        field: PoolIndex,
    },
    PutStatic {
        storage: Storage,
        value: Reg,
        field: PoolIndex,
    },

    ArrayLength {
        dst: Reg,
        array: Reg,
    },
    /// `Storage::Byte` serves `boolean[]` too, as in bytecode.
    ArrayLoad {
        storage: Storage,
        dst: Reg,
        array: Reg,
        index: Reg,
    },
    ArrayStore {
        storage: Storage,
        array: Reg,
        index: Reg,
        value: Reg,
    },

    New {
        dst: Reg,
        class: PoolIndex,
    },
    NewArray {
        dst: Reg,
        length: Reg,
        element: Element,
    },
    NewMultiArray {
        dst: Reg,
        class: PoolIndex,
        lengths: Box<[Reg]>,
    },
    CheckCast {
        object: Reg,
        class: PoolIndex,
    },
    InstanceOf {
        dst: Reg,
        object: Reg,
        class: PoolIndex,
    },

    /// A `synchronized` method is spelled out with these two and a handler, so frames need no monitor slot.
    MonitorEnter {
        object: Reg,
    },
    MonitorExit {
        object: Reg,
    },

    Invoke(Box<Call>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct SwitchTable {
    /// Sorted by key, without duplicates.
    pub cases: Box<[(i32, InsnIndex)]>,
    pub default: InsnIndex,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    pub callee: Callee,
    /// The receiver, if there is one, comes first.
    pub args: Box<[TypedReg]>,
    /// Present whenever the descriptor has a result, even if nothing reads it.
    pub result: Option<TypedReg>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    Static(PoolIndex),
    Special(PoolIndex),
    Virtual(PoolIndex),
    Interface(PoolIndex),
    /// `site` numbers the method's `invokedynamic` instructions from 0, since each is linked on its own.
    Dynamic {
        constant: PoolIndex,
        site: u16,
    },
    /// Found only in the bodies that [`RegisterCode::linker`] makes.
    Linker(Linker),
}

/// The primitives that the JDK builds method handles from. Each takes its target from an argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linker {
    /// Calls the lambda form of the method handle in the first argument, with all the arguments.
    InvokeBasic,
    /// This and the following call the `MemberName` in the last argument, with the arguments before it.
    ToStatic,
    ToSpecial,
    ToVirtual,
    ToInterface,
}

impl Linker {
    /// In the order of their discriminants.
    pub const ALL: [Self; 5] = [Self::InvokeBasic, Self::ToStatic, Self::ToSpecial, Self::ToVirtual, Self::ToInterface];
}

/// One row of a method's exception table. The first row that matches wins.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handler {
    pub start: InsnIndex,
    /// Exclusive.
    pub end: InsnIndex,
    /// `None` catches everything.
    pub catches: Option<PoolIndex>,
    pub target: InsnIndex,
    /// Receives the exception before `target` runs.
    pub exception: Reg,
}

/// A translated method. Control starts at instruction 0, which nothing jumps to, and never runs off the end.
#[derive(Clone, Debug, PartialEq)]
pub struct RegisterCode {
    pub insns: Box<[Insn]>,
    /// For each instruction, the offset of the bytecode that it came from.
    pub bytecode_offsets: Box<[u16]>,
    pub handlers: Box<[Handler]>,
    /// The kinds of the parameters, the receiver first.
    pub parameters: Box<[Kind]>,
    pub result: Option<Kind>,
    /// The number of registers, at most [`RegisterCode::MAX_REGISTERS`].
    pub registers: u16,
    /// The number of `invokedynamic` instructions.
    pub dynamic_sites: u16,
}

impl RegisterCode {
    /// Leaves room in 16 bits for a frame's header.
    pub const MAX_REGISTERS: u16 = u16::MAX - 8;

    /// The registers in which the parameters arrive.
    pub fn parameter_registers(&self) -> impl Iterator<Item = TypedReg> {
        self.parameters.iter().enumerate().map(|(index, &kind)| TypedReg { reg: Reg(index as u16), kind })
    }

    /// Whether the code relies on [`Options::approximate_math`](crate::Options).
    pub fn is_approximate(&self) -> bool {
        self.insns.iter().any(|insn| match insn {
            Insn::Unary { op, .. } => op.is_approximate(),
            Insn::Binary { op, .. } => op.is_approximate(),
            _ => false,
        })
    }

    /// The handlers that cover an instruction, in the order in which they are tried.
    pub fn handlers_at(&self, at: InsnIndex) -> impl Iterator<Item = &Handler> {
        self.handlers.iter().filter(move |handler| (handler.start..handler.end).contains(&at))
    }
}

impl std::ops::Index<InsnIndex> for RegisterCode {
    type Output = Insn;

    fn index(&self, at: InsnIndex) -> &Insn {
        &self.insns[at.index()]
    }
}
