//! Reads fields before a merge in place of after it, where that is all that a merged object is for.
//!
//! A new object that meets a real one at a merge has to be allocated. If only its fields meet, it need not be.

use super::clean_up;
use crate::analysis::Cfg;
use crate::{Block, Graph, Node, Op, Value, Vm, Writes};

pub fn run(graph: &mut Graph, vm: &dyn Vm) {
    let cfg = Cfg::new(graph);
    let is_new = |value: Value| matches!(graph[value].op, Op::New(_) | Op::Box(_));
    let mut merged = Vec::new();
    for &block in &cfg.order {
        let ways = &cfg.predecessors[block];
        if ways.iter().all(|&from| !cfg.retreats(from, block)) {
            let meets_new = |&index: &usize| ways.iter().any(|&from| is_new(graph[from].end.args[index]));
            merged.extend((0..graph[block].params.len()).filter(meets_new).map(|index| (block, index)));
        }
    }
    if merged.is_empty() {
        return;
    }
    let uses = graph.use_counts(&cfg.order);
    for (block, index) in merged {
        let object = graph[block].params[index];
        let loads = early_loads(graph, vm, block, object);
        if loads.len() == uses[object] as usize {
            loads.into_iter().for_each(|load| split(graph, &cfg, block, index, load));
        }
    }
    clean_up::run(graph);
}

/// The loads from a block's parameter that would be safe, and give the same, at the block's start.
fn early_loads(graph: &Graph, vm: &dyn Vm, block: Block, object: Value) -> Vec<Value> {
    let (ty, mut written) = (graph[object].ty, Vec::new());
    let is_early = |&node: &Value| {
        let Node { op, ref args, .. } = graph[node];
        written.push(op.writes());
        let Op::Load(field) = op else { return false };
        let is_safe = args[..] == [object] && ty.non_null && ty.class.is_some_and(|it| vm.is_subtype(it, field.holder));
        is_safe && op.reads().is_some_and(|alias| !written.contains(&Writes::Only(alias)))
    };
    let quiet = graph[block].nodes.iter().copied().take_while(|&node| graph[node].op.writes() != Writes::Anything);
    quiet.filter(is_early).collect()
}

fn split(graph: &mut Graph, cfg: &Cfg, block: Block, index: usize, load: Value) {
    let node = graph[load].clone();
    for &from in &cfg.predecessors[block] {
        let object = graph[from].end.args[index];
        let value = graph.append(from, Node { args: [object][..].into(), ..node });
        graph[from].end.args.push(value);
    }
    let param = graph.add_param(block, graph.kind(load), node.ty);
    graph[load] = Node { op: Op::Copy, args: [param][..].into(), ..node };
}

#[cfg(test)]
mod tests {
    use crate::passes::{CLEAN_UP, ESCAPE_ANALYSIS, LOAD_SPLITTING};
    use crate::testing::optimize;

    fn merging(after: &str) -> String {
        let graph = format!(
            "entry(old: Point!, x: Int):
              Branch Lt x, 0 -> make -> keep
            make() x0.5:
              new = New(Point)
              Store(Point+8) new, x
              Jump new -> merge
            keep() x0.5:
              Jump old -> merge
            merge(p: Point!):
              {after}
              y = Load(Point+8) p
              Return y"
        );
        optimize(&[LOAD_SPLITTING, ESCAPE_ANALYSIS, CLEAN_UP], &graph)
    }

    #[test]
    fn an_object_that_is_only_read_after_a_merge_is_not_allocated() {
        insta::assert_snapshot!(merging("Store(Point+12) old, 1"));
    }

    #[test]
    fn a_load_stays_after_what_may_write_its_field() {
        for write in ["Store(Point+8) old, 1", "Call old"] {
            assert!(merging(write).contains("New"), "{write}");
        }
    }
}
