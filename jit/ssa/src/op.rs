//! The operations, and their effects.
//!
//! An operation that reads or writes an object assumes that the object is there and of the right class, and that an
//! index is in range. Nothing records which guard or branch ensures that, so a pass that moves such an operation up
//! must establish it again.

use crate::{BinaryOp, ClassId, Condition, Kind, Layout, MethodId, ObjectId, Shape, Storage, UnaryOp};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    pub holder: ClassId,
    /// From the start of the object, or for a static field its address.
    pub offset: u32,
    pub storage: Storage,
    pub is_static: bool,
    pub is_volatile: bool,
    pub is_final: bool,
    /// Only a [`Op::Store`] in the object's constructor writes it, so calls and fences leave it as it is.
    pub is_immutable: bool,
}

/// How `valueOf` boxes an integral type: from a cache if the value is in it, and otherwise in a new object.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Boxing {
    /// The box's only field.
    pub field: Field,
    /// An array of the boxes of consecutive values.
    pub cache: ObjectId,
    pub lowest: i32,
}

/// What a type test makes of `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Null {
    Passes,
    Fails,
    /// The operand is known not to be `null` here.
    Impossible,
}

/// A condition on the first operands of a guard, a branch or a select.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Test {
    /// `[lhs, rhs]`. A null check is `Ne` against `null`, and a range check is `[index, length]` under `Below`.
    Compare(Kind, Condition),
    /// `[object]`, which is not `null`, is of exactly this class.
    Exactly(ClassId),
    /// `[object]` is an instance of the class.
    Instance(ClassId, Null),
    /// `[array, value]`: the array, which is not `null`, can hold the value.
    CanStore,
}

impl Test {
    pub fn operands(self) -> usize {
        match self {
            Self::Compare(..) | Self::CanStore => 2,
            Self::Exactly(_) | Self::Instance(..) => 1,
        }
    }
}

/// Why compiled code goes back to the interpreter. These are the names that logs show.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reason {
    /// An instruction that had never thrown did.
    Exception,
    /// A branch or case that had never been taken was.
    UntakenPath,
    /// An instruction was reached that had never been resolved.
    Unresolved,
    /// A value was of a class that had not been seen there.
    UnexpectedType,
    /// A check that had been moved out of its loop failed.
    HoistedCheck,
    /// An index might leave its array in a loop whose range checks had been removed.
    LoopRange,
    /// A check that only some iterations make had been moved out of its loop, and failed.
    ConditionalCheck,
    /// A loop whose poll had been removed might run for too long.
    LongLoop,
    /// The program has ended an assumption that the running code relies on.
    Invalidated,
    /// A divisor that had always been the same was not.
    ChangedDivisor,
    /// A loop is moving to better code.
    TierChange,
}

impl std::fmt::Display for Reason {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(match self {
            Self::Exception => "exception",
            Self::UntakenPath => "untaken-path",
            Self::Unresolved => "unresolved",
            Self::UnexpectedType => "unexpected-type",
            Self::HoistedCheck => "hoisted-check",
            Self::LoopRange => "loop-range",
            Self::ConditionalCheck => "conditional-check",
            Self::LongLoop => "long-loop",
            Self::Invalidated => "invalidated",
            Self::ChangedDivisor => "changed-divisor",
            Self::TierChange => "tier-change",
        })
    }
}

/// A function of the VM. Unless it is called as a leaf, it takes up to three operands, none of floating point.
#[derive(Debug)]
pub struct Routine {
    /// No two routines have the same.
    pub name: &'static str,
    pub address: fn() -> usize,
}

impl PartialEq for Routine {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Eq for Routine {}

impl std::hash::Hash for Routine {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.name.hash(state);
    }
}

/// What happens when a guard fails. Its operands follow the test's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Exit {
    /// The routine throws an exception for the test's operands, which leaves the compiled frame.
    Throw(&'static Routine),
    /// The interpreter takes over from a state whose values are the remaining operands. That state may lie before the
    /// guard, but no side effect lies in between. The failure is recorded against the node's site.
    Deoptimize(Layout, Reason),
}

/// Memory that accesses can share.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Alias {
    Field(ClassId, u32),
    Elements(Storage),
    /// Memory outside the VM, such as that of a direct buffer.
    Native,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Writes {
    Nothing,
    Only(Alias),
    /// Or orders memory, which to a load is the same.
    Anything,
}

impl Writes {
    /// Register code reads and writes a `boolean[]` as bytes.
    pub fn elements(storage: Storage) -> Self {
        Self::Only(Alias::Elements(if storage == Storage::Boolean { Storage::Byte } else { storage }))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Atomic {
    /// `[…, expected, new]`
    CompareExchange,
    Add,
    Exchange,
}

/// An operation on 128 bits of lanes. The node's kind is that of a lane. A vector is used only by other such
/// operations, so it is in no state and no block's parameters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Lanes {
    /// `[scalar]`, truncated, in every lane.
    Splat,
    /// `[scalars…]`, one for each lane.
    Pack,
    /// `[vector]`: gives this lane, of 32 or 64 bits, as a scalar.
    Extract(u8),
    /// `[array, index of the first lane]`
    Load,
    /// The same from an array of narrower integers, into lanes of `int`s.
    LoadNarrow(Storage),
    /// `[array, index of the first lane, vector]`
    Store,
    Unary(UnaryOp),
    /// The count of a shift is a scalar, and so is a divisor.
    Binary(BinaryOp),
    /// `[vector]`: converts its low half to lanes of twice the size.
    Widen(UnaryOp),
    /// `[vector]`, with its lanes moved down by this many bytes, and round to the top.
    Rotate(u8),
    /// `[lhs, rhs]`: all ones in the lanes where the condition holds.
    Compare(Condition),
    /// `[mask, where it has ones, elsewhere]`
    Blend,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    /// A block's parameter. The entry block's are the unit's arguments.
    Param,
    /// A number or `null`, with 32-bit values zero-extended. This and `Object` are in no block, and usable anywhere.
    Const(u64),
    Object(ObjectId),

    /// `[value]`. Value numbering sees through it. After that, it is a value of its own, with a register of its own.
    Copy,
    Unary(UnaryOp),
    /// A divisor is not 0.
    Binary(BinaryOp),
    /// `[test operands…, if it holds, if not]`
    Select(Test),
    Vector(Storage, Lanes),

    /// `[array]`
    Length,
    /// `[object]`, or nothing for a static field.
    Load(Field),
    /// `[object, value]`, or `[value]`. Like every store, it truncates the value to its storage.
    Store(Field),
    /// `[array, index]`
    LoadElement(Storage),
    /// `[array, index, value]`
    StoreElement(Storage),
    /// `[object or null, offset]`, and then any values: accesses by `Unsafe`, or through a patched cell.
    LoadRaw {
        storage: Storage,
        is_volatile: bool,
    },
    StoreRaw {
        storage: Storage,
        is_volatile: bool,
        /// What is known of where it stores.
        writes: Writes,
    },
    /// Gives the value that was found.
    AtomicRaw(Storage, Atomic),
    /// Orders memory for the compiler, and if `full` for the processor too.
    Fence {
        full: bool,
    },

    /// `[object]`: the 32 bits at this offset in its hub, such as a vtable's method. They never change.
    LoadHub(u32),
    /// `[object]`: the method at a slot of an interface, or 0 if the receiver has not selected one.
    LoadInterfaceMethod(ClassId, u32),
    /// `[address]`: a value of the VM's own that never changes once it is not 0.
    LoadCell(Storage),
    /// A whole word at this offset from `[address]`, or with no operand from the thread.
    LoadWord(u32),
    /// Takes the thread's pending exception.
    TakeException,

    /// A zeroed instance of an initialised class with no finalizer.
    New(ClassId),
    /// `[length]`, which is not negative.
    NewArray(ClassId),
    /// `[value]`, which is already truncated. Unlike a new object, the result may be one that others know.
    Box(Boxing),
    /// `[object]`
    Lock,
    /// `[object]`. Gives 0 if the thread was not the owner.
    Unlock,

    /// `[arguments…]`
    Call(MethodId),
    /// `[method, arguments…]`
    CallIndirect,
    /// A routine that may do anything, and throws only if it says so.
    Routine {
        routine: &'static Routine,
        throws: bool,
    },
    /// `[value, arguments…]`: the value unless it is 0, and otherwise the result of a routine that may do anything.
    OrElse(&'static Routine),
    /// A plain C function of any operands, which reaches no safepoint.
    Leaf(&'static Routine, Writes),
    /// `[exception]`. Leaves the compiled frame, and so ends its block.
    Throw,

    /// Goes on only if the test's outcome is `holds`.
    Guard {
        test: Test,
        holds: bool,
        exit: Exit,
    },
    /// An exit that is always taken, and so ends its block. `[state…]`
    Deoptimize(Layout, Reason),
    /// `[state…]`: the state at the start of a loop's header, for passes that add guards in front of the loop. Its
    /// site is where their failures are recorded. It makes no code, and is removed before lowering.
    Checkpoint(Layout),
    /// An object that was never allocated, with the shape's slots as operands. It stands only in states and in other
    /// such objects, shortly before their exit; the exit allocates it, once for each node.
    Virtual(Shape),

    /// A safepoint. At a method's entry it also throws `StackOverflowError`.
    Poll {
        entry: bool,
    },
    /// `[object]`, which must stay reachable until here.
    KeepAlive,
    /// `[value]`, which must be computed as if something used it.
    Consume,
    /// Adds one to the profile count at this address, and gives the sum.
    Count(u32),
    /// `[object or null]`: adds to the type profile at this address.
    RecordType(u32),
}

impl Op {
    /// The memory that a plain load reads.
    pub fn reads(self) -> Option<Alias> {
        match self {
            Self::Load(field) if !field.is_volatile => Some(Alias::Field(field.holder, field.offset)),
            Self::LoadElement(storage) => Some(Alias::Elements(storage)),
            _ => None,
        }
    }

    pub fn is_on_immutable_field(self) -> bool {
        matches!(self, Self::Load(field) | Self::Store(field) if field.is_immutable)
    }

    pub fn writes(self) -> Writes {
        match self {
            Self::Load(field) | Self::Store(field) if field.is_volatile => Writes::Anything,
            Self::Store(field) => Writes::Only(Alias::Field(field.holder, field.offset)),
            Self::StoreElement(storage) | Self::Vector(storage, Lanes::Store) => Writes::Only(Alias::Elements(storage)),
            Self::Leaf(_, writes) | Self::StoreRaw { writes, .. } => writes,
            Self::LoadRaw { is_volatile: true, .. }
            | Self::AtomicRaw(..)
            | Self::Fence { .. }
            | Self::Lock
            | Self::Unlock
            | Self::Call(_)
            | Self::CallIndirect
            | Self::Routine { .. }
            | Self::OrElse(_) => Writes::Anything,
            _ => Writes::Nothing,
        }
    }

    /// Whether the result is a vector.
    pub fn gives_vector(self) -> bool {
        matches!(self, Self::Vector(_, lanes) if !matches!(lanes, Lanes::Extract(_) | Lanes::Store))
    }

    /// Whether the result depends on the operands alone, so that equal nodes are one.
    pub fn is_pure(self) -> bool {
        matches!(self, Self::Unary(_) | Self::Binary(_) | Self::Select(_) | Self::Length | Self::LoadHub(_))
    }

    /// Whether the node can go if nothing uses its result.
    pub fn is_removable(self) -> bool {
        self.is_pure()
            || self.reads().is_some()
            || matches!(self, Self::Vector(_, lanes) if lanes != Lanes::Store)
            || matches!(
                self,
                Self::Param
                    | Self::LoadRaw { is_volatile: false, .. }
                    | Self::LoadInterfaceMethod(..)
                    | Self::LoadCell(_)
                    | Self::LoadWord(_)
                    | Self::New(_)
                    | Self::Box(_)
                    | Self::Virtual(_)
            )
    }

    /// Whether objects may move while the node runs, and the code go on afterwards.
    pub fn is_safepoint(self) -> bool {
        self.can_throw() || matches!(self, Self::Lock | Self::Routine { .. } | Self::Poll { .. })
    }

    /// Whether the node may stand last in a block that ends in [`Flow::Catch`](crate::Flow::Catch). Anywhere else, what
    /// it throws leaves the compiled frame.
    pub fn can_throw(self) -> bool {
        matches!(
            self,
            Self::New(_)
                | Self::NewArray(_)
                | Self::Box(_)
                | Self::Call(_)
                | Self::CallIndirect
                | Self::Routine { throws: true, .. }
                | Self::OrElse(_)
        )
    }

    /// Where the operands that only describe a state for the interpreter begin.
    pub fn state_start(self) -> Option<usize> {
        match self {
            Self::Guard { test, exit: Exit::Deoptimize(..), .. } => Some(test.operands()),
            Self::Deoptimize(..) | Self::Checkpoint(_) => Some(0),
            _ => None,
        }
    }
}
