//! What a profiler needs to know of compiled code: the source of each machine instruction, and what the optimiser
//! could not remove. Until [`enable`] is called, nothing is kept.
//!
//! Remarks are read off the final graph, so they tell of what is in the code, whichever pass left it there.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use cortado_regcode::{Condition, InsnIndex};
use cortado_runtime::profile::Record;
use cortado_runtime::stack::{JavaFrame, Tier};
use cortado_runtime::{ClassRef, FieldRef, Kind, MethodRef};
use cortado_ssa::analysis::{Cfg, Loops};
use cortado_ssa::{Block, Exit, Field, Flow, Graph, MethodId, Op, Reason, Site, SiteData, Test, Value};
use cranelift_entity::PrimaryMap;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use crate::JIT;
use crate::code::Placement;
use crate::machine_code::{MachineCode, Part};
use crate::queries::{Queries, class_of_id, method_of_id};

static IS_ENABLED: AtomicBool = AtomicBool::new(false);
/// By the address at which each unit starts.
static UNITS: Mutex<BTreeMap<usize, Unit>> = Mutex::new(BTreeMap::new());

/// Why a call was not inlined. Sizes are in instructions of register code.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Refusal {
    NoCode,
    Forbidden,
    TooLarge { size: usize, limit: usize },
    TooManyRegisters,
    LargeWhenCompiled,
    Recursive,
    TooDeep,
    Rare,
    OverBudget,
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(match self {
            Self::NoCode => "it is native, or had not yet run",
            Self::Forbidden => "the JDK or a compile command forbids it",
            Self::TooLarge { size, limit } => {
                return write!(f, "it is too large, with {size} instructions where {limit} would fit");
            }
            Self::TooManyRegisters => "it has too many variables",
            Self::LargeWhenCompiled => "its own compiled code is large",
            Self::Recursive => "it is recursive",
            Self::TooDeep => "the calls around it are nested too deeply",
            Self::Rare => "the call was rare when the caller was compiled",
            Self::OverBudget => "the caller had grown too large by inlining",
        })
    }
}

/// The calls that one compilation did not inline.
#[derive(Default)]
pub(crate) struct Refusals(FxHashMap<(Site, MethodId), Refusal>);

impl Refusals {
    pub fn note(&mut self, site: Site, callee: MethodId, refusal: Refusal) {
        if is_enabled() {
            self.0.insert((site, callee), refusal);
        }
    }
}

/// Something costly that is left in optimised code.
pub enum Remark {
    NotInlined {
        callee: MethodRef,
        refusal: Refusal,
    },
    /// A call through a table. `others` counts the receivers for whose classes the profile had no room.
    Megamorphic {
        receivers: Vec<(ClassRef, u32)>,
        others: u32,
    },
    /// A call through a method handle that is not a constant, or one that had not been linked.
    UnknownTarget,
    CheckInLoop(Check),
    Allocation {
        class: ClassRef,
        escape: Escape,
    },
    Lock,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Check {
    Bounds,
    Null,
    Type,
    ArrayStore,
    Zero,
}

/// Why an object has to exist.
#[derive(Clone, Copy)]
pub enum Escape {
    StoredInField(FieldRef),
    StoredInArray,
    /// To a method that was not inlined, if it is known which.
    Passed(Option<MethodRef>),
    Returned,
    Thrown,
    /// With other objects, where paths join or a loop goes round.
    Merged,
    Otherwise,
}

/// What is known of one address in compiled code.
pub struct Spot {
    /// Innermost first.
    pub frames: Vec<JavaFrame>,
    /// Whether the instruction only enters or leaves the unit, and so is part of the cost of calling it.
    pub is_overhead: bool,
    pub remark: Option<Arc<Remark>>,
}

/// What the instructions from some offset on were made for.
#[derive(Clone, Copy)]
struct Origin {
    offset: u32,
    site: Site,
    node: Option<Value>,
    is_overhead: bool,
}

struct Unit {
    size: usize,
    tier: Tier,
    sites: PrimaryMap<Site, SiteData>,
    /// Sorted by offset, from 0.
    origins: Vec<Origin>,
    remarks: FxHashMap<Value, (Site, Arc<Remark>)>,
}

/// Keeps remarks on all that is compiled from now on. The code itself is the same.
pub fn enable() {
    IS_ENABLED.store(true, Ordering::Relaxed);
}

pub(crate) fn is_enabled() -> bool {
    IS_ENABLED.load(Ordering::Relaxed)
}

/// May be called in a signal handler.
pub fn is_compiled_code(address: usize) -> bool {
    JIT.get().is_some_and(|jit| jit.arena.code_at(address).is_some())
}

pub fn describe(address: usize) -> Option<Spot> {
    let units = UNITS.lock();
    let (start, unit) = units.range(..=address).next_back().filter(|(start, unit)| address - *start < unit.size)?;
    let origin = unit.origins[unit.origins.partition_point(|origin| origin.offset as usize <= address - start) - 1];
    let chain = std::iter::successors(Some(unit.sites[origin.site]), |site| Some(unit.sites[site.caller?]));
    let frame =
        |site: SiteData| JavaFrame { method: method_of_id(site.method), position: Some(site.at), tier: unit.tier };
    let remark = origin.node.and_then(|node| unit.remarks.get(&node)).map(|(_, remark)| Arc::clone(remark));
    Some(Spot { frames: chain.map(frame).collect(), is_overhead: origin.is_overhead, remark })
}

/// A remark on an allocation that optimised code makes for this instruction.
pub fn allocation_at(method: MethodRef, at: InsnIndex) -> Option<Arc<Remark>> {
    UNITS.lock().values().rev().find_map(|unit| {
        let is_here = |site: Site| method_of_id(unit.sites[site].method) == method && unit.sites[site].at == at;
        let mut remarks = unit.remarks.values().filter(|(_, remark)| matches!(**remark, Remark::Allocation { .. }));
        remarks.find(|(site, _)| is_here(*site)).map(|(_, remark)| Arc::clone(remark))
    })
}

impl Part {
    /// The end of a block has no site, and borrows that of a node near it.
    fn origin(self, graph: &Graph, offset: u32) -> Option<Origin> {
        let (near, node, is_overhead) = match self {
            Self::Node(node) => (Some(node), Some(node), graph[node].op == Op::Poll { entry: true }),
            Self::End(block) => {
                let is_placed = |value: &&Value| graph[**value].site != Graph::ENTRY_SITE;
                let near = graph[block].nodes.last().or_else(|| graph[block].end.args.iter().find(is_placed));
                (near.copied(), None, graph[block].end.flow == Flow::Return)
            }
        };
        let site = near.map(|near| graph[near].site).or(is_overhead.then_some(Graph::ENTRY_SITE))?;
        Some(Origin { offset, site, node, is_overhead })
    }
}

/// Takes note of a unit that is about to be installed.
pub(crate) fn keep(
    graph: &Graph,
    queries: &Queries,
    tier: Tier,
    machine: &MachineCode,
    Placement { start, size }: Placement,
) {
    if !is_enabled() {
        return;
    }
    let prologue = Origin { offset: 0, site: Graph::ENTRY_SITE, node: None, is_overhead: true };
    let origins = machine.spans.iter().filter_map(|span| span.mark?.part.origin(graph, span.range.start));
    let origins = std::iter::once(prologue).chain(origins).collect();
    let remarks =
        if tier == Tier::Optimized { remarks_on(graph, &queries.refusals.borrow()) } else { Default::default() };
    UNITS.lock().insert(start, Unit { size, tier, sites: graph.sites.clone(), origins, remarks });
}

fn remarks_on(graph: &Graph, refusals: &Refusals) -> FxHashMap<Value, (Site, Arc<Remark>)> {
    let cfg = Cfg::new(graph);
    let (loops, escapes) = (Loops::new(&cfg), escapes(graph, &cfg));
    let allocation = |node, class| Remark::Allocation {
        class: class_of_id(class),
        escape: escapes.get(&node).copied().unwrap_or(Escape::Otherwise),
    };
    let remark_on = |block: Block, node: Value| match graph[node].op {
        Op::Call(callee) => {
            let refusal = *refusals.0.get(&(graph[node].site, callee))?;
            Some(Remark::NotInlined { callee: method_of_id(callee), refusal })
        }
        Op::CallIndirect | Op::LoadInterfaceMethod(..) => Some(indirect_call(graph.sites[graph[node].site])),
        Op::Guard { test, exit, .. } if loops.innermost(block).is_some() => check(test, exit).map(Remark::CheckInLoop),
        Op::New(class) | Op::NewArray(class) => Some(allocation(node, class)),
        Op::Box(boxing) => Some(allocation(node, boxing.field.holder)),
        Op::Lock | Op::Unlock => Some(Remark::Lock),
        _ => None,
    };
    let nodes = cfg.order.iter().flat_map(|&block| graph[block].nodes.iter().map(move |&node| (block, node)));
    nodes.filter_map(|(block, node)| Some((node, (graph[node].site, Arc::new(remark_on(block, node)?))))).collect()
}

fn indirect_call(site: SiteData) -> Remark {
    let code = method_of_id(site.method).get().code().expect("the method has been compiled");
    match code.profile().record(&code.register, site.at) {
        Record::Types(profile) if profile.seen().count() > 1 => Remark::Megamorphic {
            receivers: profile.seen().map(|(hub, count)| (hub.class, count)).collect(),
            others: profile.others.get(),
        },
        _ => Remark::UnknownTarget,
    }
}

/// A guard that stands for one of the program's own branches is no check.
fn check(test: Test, exit: Exit) -> Option<Check> {
    if !matches!(exit, Exit::Throw(_) | Exit::Deoptimize(_, Reason::Exception | Reason::UnexpectedType)) {
        return None;
    }
    match test {
        Test::Compare(Kind::Int, Condition::Below) => Some(Check::Bounds),
        Test::Compare(Kind::Ref, _) => Some(Check::Null),
        Test::Compare(_, Condition::Ne) => Some(Check::Zero),
        Test::Compare(..) => None,
        Test::Exactly(_) | Test::Instance(..) => Some(Check::Type),
        Test::CanStore => Some(Check::ArrayStore),
    }
}

/// For each value, the first use that lets it out.
fn escapes(graph: &Graph, cfg: &Cfg) -> FxHashMap<Value, Escape> {
    let mut escapes = FxHashMap::default();
    let mut note =
        |values: &[Value], escape| values.iter().for_each(|&value| _ = escapes.entry(value).or_insert(escape));
    for node in cfg.order.iter().flat_map(|&block| &graph[block].nodes).map(|&node| &graph[node]) {
        let stored = &node.args[node.args.len().saturating_sub(1)..];
        match node.op {
            Op::Store(field) => note(stored, field_of(field).map_or(Escape::Otherwise, Escape::StoredInField)),
            Op::StoreElement(_) => note(stored, Escape::StoredInArray),
            Op::Call(callee) => note(&node.args, Escape::Passed(Some(method_of_id(callee)))),
            Op::CallIndirect => note(&node.args, Escape::Passed(None)),
            Op::Throw => note(&node.args, Escape::Thrown),
            _ => {}
        }
    }
    for end in cfg.order.iter().map(|&block| &graph[block].end) {
        match end.flow {
            Flow::Return => note(&end.args, Escape::Returned),
            Flow::Jump => note(&end.args, Escape::Merged),
            _ => {}
        }
    }
    escapes
}

fn field_of(field: Field) -> Option<FieldRef> {
    let mut fields = class_of_id(field.holder).get().fields.iter();
    fields.find(|it| it.is_static() == field.is_static && it.offset() == field.offset).map(FieldRef::of)
}
