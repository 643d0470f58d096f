//! Moves a guard down to a test that can do its work.
//!
//! The nodes that it passes come to run even if it would have failed. So they must have no effect, and be safe without
//! what it shows.

use super::loops::{Comparison, int_guard};
use super::{clean_up, value_numbering};
use crate::analysis::Cfg;
use crate::{Args, Block, Condition, Exit, Field, Flow, Graph, Kind, Layout, Node, Null, Op, Reason, Test, Value, Vm};

/// The most nodes that a guard passes.
const MAX_DISTANCE: usize = 6;

/// The reference that a node checks, if it is a null check that throws.
fn null_checked(graph: &Graph, node: Value) -> Option<Value> {
    let Node { op: Op::Guard { test, holds: true, exit: Exit::Throw(_) }, args, .. } = &graph[node] else {
        return None;
    };
    (*test == Test::Compare(Kind::Ref, Condition::Ne) && graph.bits(args[1]).is_some()).then_some(args[0])
}

/// Moves a cast into both arms of a branch on the object's exact class, where it is then decided in the first.
pub fn sink_casts(graph: &mut Graph, vm: &dyn Vm) {
    if Cfg::new(graph).order.into_iter().filter_map(|block| sink_cast(graph, block)).count() > 0 {
        value_numbering::run(graph, vm);
        clean_up::run(graph);
    }
}

fn sink_cast(graph: &mut Graph, block: Block) -> Option<()> {
    let end = graph[block].end.clone();
    let object = *end.args.first().filter(|_| matches!(end.flow, Flow::Branch(Test::Exactly(_))))?;
    // A cast lets `null` pass, so at most one of the two fails.
    let can_be_passed = |&node: &Value| graph.is_total(node) || null_checked(graph, node) == Some(object);
    let distance = graph[block].nodes.iter().rev().take(MAX_DISTANCE).position(|node| !can_be_passed(node))?;
    let position = graph[block].nodes.len() - 1 - distance;
    let cast = graph[graph[block].nodes[position]].clone();
    let Op::Guard { test: Test::Instance(_, Null::Passes | Null::Impossible), holds: true, .. } = cast.op else {
        return None;
    };
    (cast.args[0] == object && !cast.args.iter().any(|&arg| matches!(graph[arg].op, Op::Virtual(_)))).then_some(())?;
    graph[block].nodes.remove(position);
    for arm in end.targets {
        let copy = graph.nodes.push(cast.clone());
        graph[arm].nodes.insert(0, copy);
    }
    Some(())
}

/// Makes one unsigned comparison of the guards that an index is not negative and is less than a length.
pub fn fuse_bounds(graph: &mut Graph, vm: &dyn Vm) {
    for block in Cfg::new(graph).order {
        let mut position = 0;
        while position < graph[block].nodes.len() {
            position += usize::from(fuse_at(graph, vm, block, position).is_none());
        }
    }
}

/// What a guard that deoptimises shows of two `int`s, with its layout and its reason.
fn speculation(graph: &Graph, node: Value) -> Option<(Comparison, Layout, Reason)> {
    let Op::Guard { exit: Exit::Deoptimize(layout, reason), .. } = graph[node].op else { return None };
    Some((int_guard(graph, node)?, layout, reason))
}

/// The fused guard has the first one's state, and the second one's site. So whichever half fails, the second becomes a
/// branch, and the first then fails by itself. A null check in between goes back to that state too, since its exception
/// may not be the one that is due.
fn fuse_at(graph: &mut Graph, vm: &dyn Vm, block: Block, position: usize) -> Option<()> {
    let (&first, following) = graph[block].nodes[position..].split_first()?;
    let ((index, Condition::Ge, zero), layout, _) = speculation(graph, first)? else { return None };
    let can_be_passed = |&node: &Value| match graph[node].op {
        Op::Length | Op::Virtual(_) | Op::Load(Field { is_volatile: false, .. }) => true,
        _ => {
            graph.is_total(node)
                || (null_checked(graph, node).is_some() && !graph.has_failed(vm, graph[node].site, Reason::Exception))
        }
    };
    let distance = following.iter().take(MAX_DISTANCE).position(|node| !can_be_passed(node))?;
    let (passed, second) = (following[..distance].to_vec(), following[distance]);
    let ((same, Condition::Lt, length), _, reason) = speculation(graph, second)? else { return None };
    (same == index && graph.integer(zero) == Some(0) && graph[length].op == Op::Length).then_some(())?;

    let state: Args = graph[first].args[2..].into();
    let speculate = |node: &mut Node, test, reason, operands: [Value; 2]| {
        node.op = Op::Guard { test, holds: true, exit: Exit::Deoptimize(layout, reason) };
        node.args = operands.into_iter().chain(state.iter().copied()).collect();
    };
    for node in passed {
        if let Some(object) = null_checked(graph, node) {
            let operands = [object, graph.null()];
            speculate(&mut graph[node], Test::Compare(Kind::Ref, Condition::Ne), Reason::Exception, operands);
        }
    }
    speculate(&mut graph[second], Test::Compare(Kind::Int, Condition::Below), reason, [index, length]);
    graph[block].nodes.remove(position);
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::passes::{BOUNDS_FUSION, CAST_SINKING};
    use crate::testing::optimize;

    #[test]
    fn a_cast_is_left_only_where_no_exact_test_decides_it() {
        let graph = "
            entry(p: Ref):
              Guard(throw) Instance(Point, Passes) p
              Guard(throw) Ne p, null
              Branch Exactly(Pixel) p -> pixel -> other
            pixel:
              Return 1
            other:
              Return 2";
        insta::assert_snapshot!(optimize(&[CAST_SINKING], graph));
    }

    fn fuse(between: &str) -> String {
        let graph = format!(
            "entry(p: Point!, i: Int, kept: Int):
              Guard(untaken-path) Ge i, 0 [kept]
              a = Load(Point+16) p
              {between}
              length = Length a
              Guard(untaken-path) Lt i, length [i]
              Return i"
        );
        optimize(&[BOUNDS_FUSION], &graph)
    }

    #[test]
    fn two_bounds_become_one_with_the_earlier_state() {
        insta::assert_snapshot!(fuse("Guard(throw) Ne a, null"));
    }

    #[test]
    fn a_bound_is_not_moved_past_a_store() {
        assert!(!fuse("Store(Point+8) p, i").contains("Below"));
    }
}
