//! Partial escape analysis: an object is allocated only on the paths where other code can see it.
//!
//! The graph is built again in reverse postorder. Along each path a [`Heap`] holds the *virtual* objects, whose fields
//! are plain values and whose locks are counts. Nothing real refers to a virtual object, and virtual objects form no
//! cycle, though one may refer to itself. A use that cannot be answered from the heap *materialises* the object and all
//! that it reaches.
//!
//! A loop is entered on the assumption that its back edges will bring a heap of the same pattern, and an allocation is
//! moved on the assumption that this pays. An attempt that finds otherwise is thrown away, and the next knows better.

mod heap;
mod ledger;
mod liveness;
mod merge;
mod nodes;
#[cfg(test)]
mod tests;

use cranelift_entity::SecondaryMap;
use rustc_hash::{FxHashMap, FxHashSet};

use self::heap::{Content, Forms, Heap};
use self::ledger::Ledger;
use self::liveness::Liveness;
use crate::analysis::Cfg;
use crate::{Args, Block, End, Flow, Graph, Op, Simplifier, Value, Vm};

/// Each attempt corrects all the mistakes that it sees, so more than a few are needed only where one hides another.
const MAX_ATTEMPTS: usize = 12;

/// What lasts from one attempt to the next.
struct Plan {
    cfg: Cfg,
    liveness: Liveness,
    forms: Forms,
    /// A processor that keeps stores in order gets no fence after a constructor.
    has_fences: bool,
    /// The allocations that stay where they are.
    pinned: FxHashSet<Value>,
    /// Loop headers, each with an allocation whose objects must be real there.
    real_in_loop: FxHashSet<(Block, Value)>,
}

struct Attempt<'a> {
    out: Simplifier<'a>,
    plan: &'a mut Plan,
    ledger: Ledger,
    /// The new values of the old ones that never were virtual objects.
    replacements: SecondaryMap<Value, Option<Value>>,
    /// The heap at the end of each block that has been found reachable.
    heaps: SecondaryMap<Block, Option<Heap>>,
    headers: FxHashMap<Block, merge::Header>,
    is_sound: bool,
}

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = Cfg::new(graph);
    let ops = || cfg.order.iter().flat_map(|&block| &graph[block].nodes).map(|&node| graph[node].op);
    if !ops().any(|op| matches!(op, Op::New(_) | Op::NewArray(_) | Op::Box(_))) {
        return;
    }
    let (order, forms, liveness) = (cfg.order.clone(), Forms::new(ops()), Liveness::new(graph, &cfg));
    let has_fences = ops().any(|op| op == Op::Fence { full: false });
    let mut plan =
        Plan { cfg, liveness, forms, has_fences, pinned: FxHashSet::default(), real_in_loop: FxHashSet::default() };
    for _ in 0..MAX_ATTEMPTS {
        let mut copy = graph.clone();
        let mut attempt = Attempt {
            out: Simplifier::new(&mut copy, vm),
            plan: &mut plan,
            ledger: Ledger::default(),
            replacements: SecondaryMap::new(),
            heaps: SecondaryMap::new(),
            headers: FxHashMap::default(),
            is_sound: true,
        };
        order.iter().for_each(|&block| attempt.block(block));
        let (is_sound, (worthwhile, futile)) = (attempt.is_sound, attempt.ledger.settle());
        if worthwhile.is_empty() {
            return;
        }
        if is_sound && futile.is_empty() {
            *graph = copy;
            return;
        }
        plan.pinned.extend(futile);
    }
}

impl Attempt<'_> {
    fn block(&mut self, block: Block) {
        let Some(mut heap) = self.enter(block) else { return };
        let mut end = std::mem::take(&mut self.out.graph[block].end);
        let nodes = std::mem::take(&mut self.out.graph[block].nodes);
        let caught = nodes.last().copied().filter(|_| end.flow == Flow::Catch);
        if !nodes.into_iter().all(|old| self.node(&mut heap, old, Some(old) == caught)) {
            end = End::default();
        }
        match end.flow {
            // The arguments are passed once the target's parameters are known.
            Flow::Jump => {}
            Flow::Catch => {
                if caught.and_then(|old| self.replacements[old]).is_none_or(|new| !self.out.graph[new].op.can_throw()) {
                    end = End::jump(end.targets[0], Args::new());
                }
            }
            Flow::Branch(test) => {
                let (test, args) = self.real_test(&mut heap, test, &end.args);
                end = self.out.simplify_end(End { flow: Flow::Branch(test), args, ..end });
            }
            _ => {
                end.args = self.real_values(&mut heap, &end.args);
                end = self.out.simplify_end(end);
            }
        }
        let target = end.targets.first().copied();
        self.out.graph[block].end = end;
        self.heaps[block] = Some(heap);
        if let Some(header) = target.filter(|&target| self.plan.cfg.retreats(block, target)) {
            self.close_loop(block, header);
        }
    }

    /// What a value of the old graph is here.
    fn content(&self, heap: &Heap, old: Value) -> Content {
        heap.names.get(&old).map_or(Content::Real(self.replacements[old].unwrap_or(old)), |&named| heap.current(named))
    }

    fn define(&mut self, heap: &mut Heap, old: Value, content: Content) {
        match content {
            Content::Real(value) => self.replacements[old] = Some(value),
            Content::Virtual(_) => heap.names.extend([(old, content)]),
        }
    }

    fn real_values(&mut self, heap: &mut Heap, old: &[Value]) -> Args {
        old.iter().map(|&old| self.materialize(heap, self.content(heap, old))).collect()
    }

    fn frequency(&self) -> f32 {
        self.out.graph[self.out.block()].frequency
    }
}
