//! SSA to Cranelift's IR, one node at a time. Cranelift only selects instructions and allocates registers.
//!
//! A reference is a 64-bit address here, and the thread is in the pinned register. Every slow path is a cold block that
//! calls a stub which preserves all registers, so the hot code around it is allocated as if there were no call.

mod allocation;
mod arithmetic;
mod blocks;
mod calls;
mod conditions;
mod dead_loads;
mod exits;
mod frame;
mod guards;
mod homes;
mod layout;
mod locks;
mod memory;
mod objects;
mod roots;
mod vectors;

use cortado_runtime::stack::Tier;
use cortado_ssa::analysis::{Cfg, Loops};
use cortado_ssa::{Block, Graph, Kind, Op, Value};
use cranelift_codegen::ir::types::{F32, F64, I32, I64};
use cranelift_codegen::ir::{self, AbiParam, BlockArg, InstBuilder, MemFlagsData, Signature, SourceLoc, TrapCode};
use cranelift_codegen::isa::{CallConv, TargetIsa};
use cranelift_entity::{EntitySet, SecondaryMap};
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext, Variable};
use roots::Roots;
use rustc_hash::FxHashMap;

use crate::build::Plan;
use crate::machine_code::{Mark, Marks, Part, Role};
use crate::queries::Queries;
use crate::support::ExitPoint;

const TRUSTED: MemFlagsData = MemFlagsData::trusted();
/// For the addresses that `Unsafe` is given.
const UNALIGNED: MemFlagsData = MemFlagsData::new().with_notrap();
const UNREACHABLE: TrapCode = TrapCode::unwrap_user(1);

fn type_of(kind: Kind) -> ir::Type {
    match kind {
        Kind::Int => I32,
        Kind::Long | Kind::Ref => I64,
        Kind::Float => F32,
        Kind::Double => F64,
    }
}

fn signature(convention: CallConv, params: impl IntoIterator<Item = ir::Type>, result: Option<ir::Type>) -> Signature {
    Signature {
        params: params.into_iter().map(AbiParam::new).collect(),
        returns: result.into_iter().map(AbiParam::new).collect(),
        call_conv: convention,
    }
}

pub struct Lowered {
    pub marks: Marks,
    pub exits: Vec<ExitPoint>,
}

struct Lowering<'a> {
    graph: &'a Graph,
    queries: &'a Queries<'a>,
    f: FunctionBuilder<'a>,
    convention: CallConv,
    blocks: SecondaryMap<Block, Option<ir::Block>>,
    /// For a loop's header, the block through which the loop is entered. If the header starts with a poll, its slow
    /// path enters the loop again.
    gates: SecondaryMap<Block, Option<ir::Block>>,
    values: SecondaryMap<Value, Option<ir::Value>>,
    /// The values that are spilled around some call have a variable instead, redefined after each.
    variables: SecondaryMap<Value, Option<Variable>>,
    uses: SecondaryMap<Value, u32>,
    frame: frame::Frame,
    roots: Roots,
    homes: homes::Homes,
    signatures: FxHashMap<Signature, ir::SigRef>,
    exits: exits::Exits,
    marks: Marks,
    /// What is said of the instructions that are being added, and its location.
    mark: (Mark, SourceLoc),
    block: Block,
    /// The node being lowered, and where its exceptions go if not out of the frame.
    node: Value,
    catch: Option<ir::Block>,
    cold: EntitySet<Block>,
    is_cold: bool,
    /// The node before the one being lowered.
    previous: Option<Value>,
    /// The nodes after it in its block.
    following: &'a [Value],
    /// The last object allocated in this block, with no safepoint since. Stores into it need no barrier.
    fresh: Option<Value>,
    /// A new object that needs a fence once it has been filled.
    unfenced: Option<Value>,
    /// The indices that this block has extended to 64 bits, with or without their sign.
    wide_indices: FxHashMap<(Value, bool), ir::Value>,
    /// The object whose exact class a block has just tested, and its hub, for a further test that follows at once.
    tested_hubs: SecondaryMap<Block, Option<(Value, ir::Value)>>,
    /// Whether every guard is to fail, as a test of deoptimisation.
    distrusts_guards: bool,
}

pub fn lower(
    graph: &Graph,
    plan: Plan,
    queries: &Queries,
    isa: &dyn TargetIsa,
    function: &mut ir::Function,
    distrusts_guards: bool,
) -> Lowered {
    let (cfg, convention) = (Cfg::new(graph), isa.default_call_conv());
    // A method's code takes the method itself first, for the sake of the adapter to the interpreter.
    let method = plan.osr.is_none().then_some(I64);
    let params = graph[graph.entry].params.iter().map(|&param| type_of(graph.kind(param)));
    function.signature = signature(convention, method.into_iter().chain(params), graph.result.map(type_of));

    let loops = Loops::new(&cfg);
    let cold = layout::cold_blocks(graph, &cfg, &loops);
    let mut context = FunctionBuilderContext::new();
    let mut lowering = Lowering {
        graph,
        queries,
        frame: frame::Frame::new(function),
        f: FunctionBuilder::new(function, &mut context),
        convention,
        blocks: SecondaryMap::new(),
        gates: SecondaryMap::new(),
        values: SecondaryMap::new(),
        variables: SecondaryMap::new(),
        uses: graph.use_counts(&cfg.order),
        roots: Roots::new(graph, &cfg, &loops, &cold),
        homes: homes::Homes::default(),
        signatures: FxHashMap::default(),
        exits: exits::Exits::default(),
        marks: Marks::default(),
        mark: (Mark { part: Part::End(graph.entry), role: Role::Plain, frequency: 1.0 }, SourceLoc::default()),
        block: graph.entry,
        node: Value::from_u32(0),
        catch: None,
        cold,
        is_cold: false,
        previous: None,
        following: &[],
        fresh: None,
        unfenced: None,
        tested_hubs: SecondaryMap::new(),
        wide_indices: FxHashMap::default(),
        distrusts_guards: distrusts_guards && plan.tier == Tier::Optimized,
    };
    for &block in &cfg.order {
        let mut create = || {
            let (lowered, method) = (lowering.f.create_block(), method.filter(|_| block == graph.entry));
            for ty in method.into_iter().chain(graph[block].params.iter().map(|&param| type_of(graph.kind(param)))) {
                lowering.f.append_block_param(lowered, ty);
            }
            lowered
        };
        let has_gate = plan.tier == Tier::Optimized && loops.headed_by(block).is_some();
        (lowering.blocks[block], lowering.gates[block]) = (Some(create()), has_gate.then(create));
    }
    cfg.order.iter().for_each(|&block| lowering.block(block, &cfg, &loops));
    lowering.homes.main_path = None;
    let exits = lowering.finish_exits();
    lowering.f.seal_all_blocks();
    lowering.f.finalize(isa.frontend_config());
    let lowered = Lowered { marks: lowering.marks, exits };
    dead_loads::remove(function);
    Marks::flag_cold_blocks(function);
    lowered
}

impl Lowering<'_> {
    fn target(&self, block: Block) -> ir::Block {
        self.blocks[block].expect("the block is reachable")
    }

    /// A block on the way through the current node, as hot as the block that the node is in.
    fn new_block(&mut self) -> ir::Block {
        if self.is_cold { self.cold_block() } else { self.f.create_block() }
    }

    fn cold_block(&mut self) -> ir::Block {
        let block = self.f.create_block();
        self.f.set_cold_block(block);
        block
    }

    /// A block in which the ways through a node meet, and the parameter that takes their result.
    fn join_block(&mut self, ty: ir::Type) -> (ir::Block, ir::Value) {
        let block = self.new_block();
        (block, self.f.append_block_param(block, ty))
    }

    fn jump(&mut self, block: ir::Block, args: &[ir::Value]) {
        self.f.ins().jump(block, &args.iter().copied().map(BlockArg::Value).collect::<Vec<_>>());
    }

    /// Goes to `block` if the condition holds, and otherwise on in a new block as hot as this one.
    fn leave_if(&mut self, condition: ir::Value, block: ir::Block, args: &[ir::Value]) {
        let is_cold = self.f.current_block().is_some_and(|current| self.f.func.layout.is_cold(current));
        let next = if is_cold { self.cold_block() } else { self.new_block() };
        self.f.ins().brif(condition, block, &args.iter().copied().map(BlockArg::Value).collect::<Vec<_>>(), next, &[]);
        self.f.switch_to_block(next);
    }

    fn long(&mut self, value: impl Into<i64>) -> ir::Value {
        self.f.ins().iconst(I64, value.into())
    }

    fn thread(&mut self) -> ir::Value {
        self.f.ins().get_pinned_reg(I64)
    }

    fn load_from_thread(&mut self, ty: ir::Type, offset: usize) -> ir::Value {
        let thread = self.thread();
        self.f.ins().load(ty, TRUSTED, thread, offset as i32)
    }

    fn store_to_thread(&mut self, offset: usize, value: ir::Value) {
        let thread = self.thread();
        self.f.ins().store(TRUSTED, value, thread, offset as i32);
    }

    /// Constants are made anew at each use, which keeps them out of registers and out of stack maps.
    fn get(&mut self, value: Value) -> ir::Value {
        if let Some(lowered) = self.get_from_home(value) {
            return lowered;
        } else if let Some(variable) = self.variables[value] {
            return self.f.use_var(variable);
        }
        self.values[value].unwrap_or_else(|| match (self.graph[value].op, self.graph.kind(value)) {
            (Op::Const(bits), Kind::Float) => self.f.ins().f32const(f32::from_bits(bits as u32)),
            (Op::Const(bits), Kind::Double) => self.f.ins().f64const(f64::from_bits(bits)),
            (Op::Const(bits), kind) => self.f.ins().iconst(type_of(kind), bits as i64),
            (Op::Object(object), _) => self.known_object(object),
            _ => unreachable!("{value} is used before it is defined"),
        })
    }

    fn known_object(&mut self, object: cortado_ssa::ObjectId) -> ir::Value {
        let cell = self.long(self.queries.cell_of(object));
        self.load(cortado_ssa::Storage::Ref, TRUSTED, cell, 0)
    }

    fn get_all(&mut self, values: &[Value]) -> Vec<ir::Value> {
        values.iter().map(|&value| self.get(value)).collect()
    }

    /// An `int` or `long` that holds an address.
    fn get_address(&mut self, value: Value) -> ir::Value {
        let lowered = self.get(value);
        if self.graph.kind(value) == Kind::Int { self.f.ins().uextend(I64, lowered) } else { lowered }
    }
}
