//! Builds the graph again through the [`Simplifier`], now that every loop is known, and forwards memory.
//!
//! For each block, `Memory` lists the loads whose results are known. A store kills those that it may alias, a merge
//! keeps what all ways in agree on, and a loop keeps what nothing in it writes.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Loops};
use crate::{Alias, Args, BinaryOp, Block, Condition, End, Field, Flow, Graph, Kind, Node, Op, Simplifier};
use crate::{Test, Value, Vm, Writes};

/// Bounds the time that each store and merge takes.
const MAX_KNOWN_LOADS: usize = 96;

#[derive(Clone, Copy, PartialEq)]
struct Known {
    alias: Alias,
    object: Option<Value>,
    index: Option<Value>,
    value: Value,
    is_immutable: bool,
}

type Memory = Vec<Known>;

struct Pass<'a> {
    out: Simplifier<'a>,
    cfg: Cfg,
    loops: Loops,
    replacements: SecondaryMap<Value, Option<Value>>,
    /// What is known at the end of each block that has been found reachable.
    memories: SecondaryMap<Block, Option<Memory>>,
}

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = Cfg::new(graph);
    let (order, loops) = (cfg.order.clone(), Loops::new(&cfg));
    let mut pass = Pass {
        out: Simplifier::new(graph, vm),
        cfg,
        loops,
        replacements: SecondaryMap::new(),
        memories: SecondaryMap::new(),
    };
    order.into_iter().for_each(|block| pass.block(block));
}

impl Pass<'_> {
    fn replaced(&self, args: &[Value]) -> Args {
        args.iter().map(|&arg| self.replacements[arg].unwrap_or(arg)).collect()
    }

    fn block(&mut self, block: Block) {
        let Some(mut memory) = self.enter(block) else { return };
        let mut end = std::mem::take(&mut self.out.graph[block].end);
        for old in std::mem::take(&mut self.out.graph[block].nodes) {
            let node = Node { args: self.replaced(&self.out.graph[old].args), ..self.out.graph[old] };
            self.out.site = node.site;
            if let Op::Guard { test, holds, exit } = node.op {
                let (operands, state) = node.args.split_at(test.operands());
                if !self.out.guard(test, operands, holds, |_| (exit, state.into())) {
                    end = End::default();
                    break;
                }
            } else {
                self.replacements[old] = Some(self.node(&node, &mut memory));
            }
        }
        end.args = self.replaced(&end.args);
        self.out.graph[block].end = self.out.simplify_end(end);
        self.memories[block] = Some(memory);
    }

    /// Starts on a block with what its predecessors have established, unless none of them still leads to it.
    fn enter(&mut self, block: Block) -> Option<Memory> {
        let Some(dominator) = self.cfg.dominator(block) else { return Some(Memory::new()) };
        let (graph, predecessors) = (&*self.out.graph, &self.cfg.predecessors[block]);
        let is_live = |from: &Block| self.memories[*from].is_some() && graph[*from].end.targets.contains(&block);
        let live: Vec<Block> = predecessors.iter().copied().filter(is_live).collect();
        let reentered = predecessors.iter().any(|&from| self.cfg.retreats(from, block));
        let natural = self.loops.headed_by(block).filter(|_| {
            predecessors.iter().all(|&from| !self.cfg.retreats(from, block) || self.cfg.dominates(block, from))
        });
        // A cycle with several entries may yet be entered from a block that comes later.
        if live.is_empty() && (!reentered || natural.is_some() || self.memories[dominator].is_none()) {
            return None;
        }

        let mut memories = live.iter().filter_map(|&from| self.memories[from].as_ref());
        let mut memory = memories.next().cloned().unwrap_or_default();
        memories.for_each(|other| memory.retain(|known| other.contains(known)));
        if reentered {
            let written = natural.map(|found| found.written(graph));
            memory.retain(|known| written.as_ref().is_some_and(|it| !it.changes(known.alias, known.is_immutable)));
        }

        let is_natural = natural.is_some();
        let only = Some(&live[..]).filter(|_| !reentered).and_then(|live| <[Block; 1]>::try_from(live).ok());
        self.out.declare(block, only.map_or(dominator, |[from]| from));
        self.out.enter(block);
        if is_natural {
            self.assume_counters_rise(block, &live);
        }
        if let Some([from]) = only {
            let end = self.out.graph[from].end.clone();
            match end.flow {
                Flow::Branch(test) => self.out.assume(test, &end.args, end.targets[0] == block),
                Flow::Jump => self.out.graph[block]
                    .params
                    .iter()
                    .zip(end.args)
                    .for_each(|(&param, arg)| self.replacements[param] = Some(arg)),
                _ => {}
            }
        }
        Some(memory)
    }

    /// A parameter that only ever gains 1, having just been found less than something, stays at or above its start.
    fn assume_counters_rise(&mut self, header: Block, entries: &[Block]) {
        let graph = &*self.out.graph;
        let [entry] = *entries else { return };
        let is_tested = |param: Value, latch: Block| {
            let dominators = std::iter::successors(Some(latch), |&block| self.cfg.dominator(block));
            dominators.take_while(|&block| block != header).any(|block| {
                let [from] = self.cfg.predecessors[block][..] else { return false };
                let End { flow: Flow::Branch(Test::Compare(Kind::Int, condition)), args, targets } = &graph[from].end
                else {
                    return false;
                };
                args[0] == param && *condition == if targets[0] == block { Condition::Lt } else { Condition::Ge }
            })
        };
        let rises = |&(position, &param): &(usize, &Value)| {
            self.cfg.predecessors[header].iter().filter(|&&from| self.cfg.retreats(from, header)).all(|&latch| {
                self.out.match_constant(BinaryOp::IAdd, graph[latch].end.args[position]) == Some((param, 1))
                    && is_tested(param, latch)
            })
        };
        let counters = graph[header].params.iter().enumerate().filter(rises);
        let starts: Vec<_> = counters.map(|(position, &param)| [param, graph[entry].end.args[position]]).collect();
        starts.iter().for_each(|operands| self.out.assume(Test::Compare(Kind::Int, Condition::Ge), operands, true));
    }

    fn node(&mut self, node: &Node, memory: &mut Memory) -> Value {
        let access = |alias: Alias, is_static: bool| Known {
            alias,
            object: node.args.first().copied().filter(|_| !is_static),
            index: matches!(alias, Alias::Elements(_)).then(|| node.args[1]),
            value: node.args.last().copied().unwrap_or(Value::from_u32(0)),
            is_immutable: node.op.is_on_immutable_field(),
        };
        let is_static =
            matches!(node.op, Op::Load(Field { is_static: true, .. }) | Op::Store(Field { is_static: true, .. }));
        let load = node.op.reads().map(|alias| access(alias, is_static));
        if let Some(known) =
            load.and_then(|load| memory.iter().find(|known| Known { value: known.value, ..load } == **known))
        {
            // The load's own type may say more than the stored value's does.
            if node.kind == Some(Kind::Ref) {
                self.out.assume_type(known.value, node.ty);
            }
            return known.value;
        }
        let value = self.out.add_typed(node.op, &node.args, node.kind, node.ty);
        let learnt = match (node.op.writes(), node.op) {
            (Writes::Only(alias), Op::Store(Field { storage, .. }) | Op::StoreElement(storage)) => {
                let store = access(alias, is_static);
                memory.retain(|known| known.alias != alias || self.are_apart(known, &store));
                Some(Known { value: self.out.narrow(storage, store.value), ..store })
            }
            (Writes::Only(alias), _) => {
                memory.retain(|known| known.alias != alias);
                None
            }
            (Writes::Anything, _) => {
                memory.retain(|known| known.is_immutable);
                None
            }
            (Writes::Nothing, _) => load.map(|load| Known { value, ..load }),
        };
        memory.drain(..(memory.len() + 1).saturating_sub(MAX_KNOWN_LOADS));
        memory.extend(learnt);
        value
    }

    /// Whether two accesses to one alias certainly touch different memory.
    fn are_apart(&self, a: &Known, b: &Known) -> bool {
        let split = |index: Value| match self.out.graph.integer(index) {
            Some(constant) => (None, constant),
            None => self
                .out
                .match_constant(BinaryOp::IAdd, index)
                .map_or((Some(index), 0), |(base, offset)| (Some(base), offset)),
        };
        a.object.zip(b.object).is_some_and(|(a, b)| a != b && self.out.are_distinct(a, b))
            || a.index.map(split).zip(b.index.map(split)).is_some_and(|(a, b)| a.0 == b.0 && a.1 != b.1)
    }
}

#[cfg(test)]
mod tests {
    use crate::passes::{CLEAN_UP, VALUE_NUMBERING};
    use crate::testing::optimize;

    #[test]
    fn repeated_checks_and_decided_branches_go() {
        let graph = "
            entry(a: Ref, i: Int):
                Guard(throw) Ne a, null
                length = Length a
                Guard(throw) Below i, length
                Guard(throw) Ne a, null
                again = Length a
                Branch Lt i, again -> inside -> outside
            inside:
                half = IDiv i, 2
                Return half
            outside:
                Return -1";
        insta::assert_snapshot!(optimize(&[VALUE_NUMBERING, CLEAN_UP], graph));
    }

    #[test]
    fn a_load_is_forwarded_until_a_store_may_alias_it() {
        let graph = "
            entry(p: Point!, q: Point!):
                Store(Point+8) p, 3
                Store(Point+12) q, 4
                known = Load(Point+8) p
                Store(Point+8) q, 5
                unknown = Load(Point+8) p
                sum = IAdd known, unknown
                Return sum";
        insta::assert_snapshot!(optimize(&[VALUE_NUMBERING, CLEAN_UP], graph));
    }
}
