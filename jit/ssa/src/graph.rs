//! The control-flow graph: blocks with parameters, and nodes in the order in which they run.
//!
//! Only a [`Flow::Jump`] passes arguments. Every other edge leads to a block with no other predecessor and no
//! parameters, so there are no critical edges. Blocks and nodes that have become unreachable stay in the arenas.

use std::ops::{Index, IndexMut};

use cranelift_entity::{PrimaryMap, SecondaryMap, entity_impl};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::{Boxing, ClassId, InsnIndex, Kind, MethodId, ObjectId, Op, Reason, Reg, Storage, Test, Vm};

macro_rules! entities {
    ($($(#[$doc:meta])* $name:ident $prefix:literal;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(u32);
        entity_impl!($name, $prefix);
    )*};
}

entities! {
    /// A node, and its result if it has one.
    Value "v";
    Block "b";
    Site "site";
    Layout "layout";
    Shape "shape";
}

pub type Args = SmallVec<[Value; 4]>;

/// What is known of a reference.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Type {
    /// A class or interface that the object, if there is one, is an instance of.
    pub class: Option<ClassId>,
    pub exact: bool,
    pub non_null: bool,
}

impl Type {
    pub fn exactly(class: ClassId) -> Self {
        Self { class: Some(class), exact: true, non_null: true }
    }
}

#[derive(Clone, Debug)]
pub struct Node {
    pub op: Op,
    pub args: Args,
    /// `None` if there is no result.
    pub kind: Option<Kind>,
    /// What holds of the result wherever it is used.
    pub ty: Type,
    pub site: Site,
}

impl Node {
    /// The operands that the node works with, as opposed to those that only describe a state.
    pub fn inputs(&self) -> &[Value] {
        &self.args[..self.op.state_start().unwrap_or(self.args.len())]
    }
}

/// An instruction, and the calls through which it was inlined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SiteData {
    pub method: MethodId,
    pub at: InsnIndex,
    pub caller: Option<Site>,
}

/// Says which registers of which frames the values of a state belong in.
#[derive(Clone, Debug)]
pub struct LayoutData {
    /// The innermost frame runs this instruction again; each other frame resumes after its call.
    pub site: Site,
    /// Each frame's registers, the outermost frame's first.
    pub frames: Vec<Vec<Reg>>,
    /// The state has one more value, an exception, which the instruction throws instead of running.
    pub throws: bool,
}

/// How to allocate an [`Op::Virtual`].
#[derive(Clone, Debug)]
pub struct ShapeData {
    pub class: ClassId,
    pub array_length: Option<i32>,
    /// For a box, which must come from the cache if it can.
    pub boxing: Option<Boxing>,
    /// Where each operand goes.
    pub slots: Vec<ShapeSlot>,
    /// Where the object refers to itself. Everything else is zero.
    pub own_slots: Vec<ShapeSlot>,
    /// How many times the thread holds its lock.
    pub locks: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ShapeSlot {
    Field { offset: u32, storage: Storage },
    Element(i32),
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Flow {
    /// To one target, with its arguments.
    Jump,
    /// To the first target if the test holds, and to the second if not.
    Branch(Test),
    /// To the target of the key that equals the one operand, or else to the last. The keys are sorted.
    Switch(Box<[i32]>),
    /// To the first target if the block's last node completes, and to the second if it throws. The exception is then
    /// pending, and the node has no result.
    Catch,
    Return,
    /// The last node does not complete.
    #[default]
    Unreachable,
}

#[derive(Clone, Debug, Default)]
pub struct End {
    pub flow: Flow,
    pub args: Args,
    pub targets: SmallVec<[Block; 2]>,
}

impl End {
    pub fn jump(target: Block, args: Args) -> Self {
        Self { flow: Flow::Jump, args, targets: [target].into_iter().collect() }
    }

    pub fn branch(test: Test, args: Args, yes: Block, no: Block) -> Self {
        Self { flow: Flow::Branch(test), args, targets: [yes, no].into() }
    }
}

#[derive(Clone, Debug, Default)]
pub struct BlockData {
    pub params: Vec<Value>,
    pub nodes: Vec<Value>,
    pub end: End,
    /// An estimate of how often the block runs for each entry to the unit. At 0 it is laid out of line.
    pub frequency: f32,
}

#[derive(Clone)]
pub struct Graph {
    pub entry: Block,
    pub blocks: PrimaryMap<Block, BlockData>,
    pub nodes: PrimaryMap<Value, Node>,
    pub sites: PrimaryMap<Site, SiteData>,
    pub layouts: PrimaryMap<Layout, LayoutData>,
    pub shapes: PrimaryMap<Shape, ShapeData>,
    pub result: Option<Kind>,
    constants: FxHashMap<(Op, Kind), Value>,
}

impl Graph {
    /// The site of the unit's first instruction.
    pub const ENTRY_SITE: Site = Site(0);

    pub fn new(method: MethodId, result: Option<Kind>) -> Self {
        let mut blocks = PrimaryMap::new();
        Self {
            entry: blocks.push(BlockData { frequency: 1.0, ..BlockData::default() }),
            blocks,
            nodes: PrimaryMap::new(),
            sites: [SiteData { method, at: InsnIndex(0), caller: None }].into_iter().collect(),
            layouts: PrimaryMap::new(),
            shapes: PrimaryMap::new(),
            result,
            constants: FxHashMap::default(),
        }
    }

    pub fn new_block(&mut self, frequency: f32) -> Block {
        self.blocks.push(BlockData { frequency, ..BlockData::default() })
    }

    pub fn add_param(&mut self, block: Block, kind: Kind, ty: Type) -> Value {
        let param =
            self.nodes.push(Node { op: Op::Param, args: Args::new(), kind: Some(kind), ty, site: Self::ENTRY_SITE });
        self.blocks[block].params.push(param);
        param
    }

    /// Adds a node to the end of a block, as it is.
    pub fn append(&mut self, block: Block, node: Node) -> Value {
        let value = self.nodes.push(node);
        self.blocks[block].nodes.push(value);
        value
    }

    fn intern(&mut self, op: Op, kind: Kind, ty: Type) -> Value {
        let node = || Node { op, args: Args::new(), kind: Some(kind), ty, site: Self::ENTRY_SITE };
        *self.constants.entry((op, kind)).or_insert_with(|| self.nodes.push(node()))
    }

    pub fn constant(&mut self, kind: Kind, bits: u64) -> Value {
        let bits = if matches!(kind, Kind::Int | Kind::Float) { u64::from(bits as u32) } else { bits };
        self.intern(Op::Const(bits), kind, Type::default())
    }

    pub fn int(&mut self, value: i32) -> Value {
        self.constant(Kind::Int, value as u64)
    }

    pub fn long(&mut self, value: i64) -> Value {
        self.constant(Kind::Long, value as u64)
    }

    pub fn null(&mut self) -> Value {
        self.constant(Kind::Ref, 0)
    }

    pub fn object(&mut self, object: ObjectId, class: ClassId) -> Value {
        self.intern(Op::Object(object), Kind::Ref, Type::exactly(class))
    }

    /// Whether the value is a constant, and so in no block.
    pub fn is_constant(&self, value: Value) -> bool {
        matches!(self[value].op, Op::Const(_) | Op::Object(_))
    }

    /// Whether the node is arithmetic that is safe for any operands, and so can run where it would not have.
    pub fn is_total(&self, value: Value) -> bool {
        let node = &self[value];
        match node.op {
            Op::Binary(op) => !op.divides_integers() || self.integer(node.args[1]).is_some_and(|divisor| divisor != 0),
            // What is known of the references that a select chooses from may hold only where it is.
            Op::Select(Test::Compare(..)) => node.kind != Some(Kind::Ref),
            op => matches!(op, Op::Unary(_)),
        }
    }

    pub fn bits(&self, value: Value) -> Option<u64> {
        match self[value].op {
            Op::Const(bits) => Some(bits),
            _ => None,
        }
    }

    /// A constant `int` or `long`.
    pub fn integer(&self, value: Value) -> Option<i64> {
        match self[value].kind? {
            Kind::Int => self.bits(value).map(|bits| (bits as i32).into()),
            Kind::Long => self.bits(value).map(|bits| bits as i64),
            _ => None,
        }
    }

    pub fn known_object(&self, value: Value) -> Option<ObjectId> {
        match self[value].op {
            Op::Object(object) => Some(object),
            _ => None,
        }
    }

    /// # Panics
    /// If the node has no result.
    pub fn kind(&self, value: Value) -> Kind {
        self[value].kind.expect("an operand has a result")
    }

    /// A site and its callers, innermost first.
    pub fn call_chain(&self, site: Site) -> impl Iterator<Item = SiteData> {
        std::iter::successors(Some(self.sites[site]), |site| site.caller.map(|caller| self.sites[caller]))
    }

    /// Whether a speculation has failed at the site before.
    pub fn has_failed(&self, vm: &dyn Vm, site: Site, reason: Reason) -> bool {
        vm.has_failed(self.sites[site].method, self.sites[site].at, reason)
    }

    /// How often each value is an operand in these blocks.
    pub fn use_counts(&self, blocks: &[Block]) -> SecondaryMap<Value, u32> {
        let mut counts = SecondaryMap::with_capacity(self.nodes.len());
        for data in blocks.iter().map(|&block| &self[block]) {
            data.nodes
                .iter()
                .flat_map(|&node| &self[node].args)
                .chain(&data.end.args)
                .for_each(|&arg| counts[arg] += 1);
        }
        counts
    }

    /// Passes every operand in a block through `replace`.
    pub fn map_operands(&mut self, block: Block, mut replace: impl FnMut(Value) -> Value) {
        let data = &mut self.blocks[block];
        for &node in &data.nodes {
            self.nodes[node].args.iter_mut().for_each(|arg| *arg = replace(*arg));
        }
        data.end.args.iter_mut().for_each(|arg| *arg = replace(*arg));
    }
}

macro_rules! arenas {
    ($($key:ty => $field:ident: $data:ty),*) => {$(
        impl Index<$key> for Graph {
            type Output = $data;

            fn index(&self, key: $key) -> &$data {
                &self.$field[key]
            }
        }

        impl IndexMut<$key> for Graph {
            fn index_mut(&mut self, key: $key) -> &mut $data {
                &mut self.$field[key]
            }
        }
    )*};
}

arenas!(Value => nodes: Node, Block => blocks: BlockData);
