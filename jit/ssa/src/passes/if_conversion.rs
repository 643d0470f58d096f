//! Replaces a branch whose arms only compute a few values by selects, where it is likely to be mispredicted.
//!
//! Both arms then always run, so each of their nodes must be one that is safe anywhere. A profile says how often each
//! arm runs but not in what pattern, so the rarer arm is taken to be a surprise each time.

use super::clean_up;
use crate::analysis::Cfg;
use crate::{Args, BinaryOp, Block, End, Flow, Graph, Kind, Node, Op, Test, UnaryOp, Value};

/// The simple instructions that could have run in the time that a misprediction takes.
const MISPREDICTION_COST: f32 = 40.0;
const SUM_BONUS: f32 = 3.0;
/// The most instructions and selects that replace one branch.
const MAX_COST: u32 = 10;
/// How deeply branches may nest.
const ROUNDS: usize = 3;

pub fn run(graph: &mut Graph) {
    for _ in 0..ROUNDS {
        let blocks = Cfg::new(graph).order;
        if blocks.into_iter().rev().filter_map(|block| convert(graph, block)).count() == 0 {
            break;
        }
        clean_up::run(graph);
    }
}

/// `None` for what is slow or unsafe to run in vain.
fn cost(graph: &Graph, node: Value) -> Option<u32> {
    use {BinaryOp::*, UnaryOp::*};
    let is_integer = |&value: &Value| matches!(graph.kind(value), Kind::Int | Kind::Long);
    match graph[node].op {
        _ if !graph.is_total(node) || !graph[node].args.iter().all(is_integer) => None,
        Op::Binary(op) if op.divides_integers() => None,
        Op::Binary(IMul | LMul | LMulHigh | ICmp | LCmp | IMin | IMax | LMin | LMax) | Op::Select(_) => Some(2),
        Op::Unary(IAbs | LAbs) => Some(2),
        _ => Some(1),
    }
}

/// If `result` adds something to `sum`, which is a block's parameter: the operation, and what it adds.
fn addend(graph: &Graph, result: Value, sum: Value) -> Option<(BinaryOp, Value)> {
    let Op::Binary(op @ (BinaryOp::IAdd | BinaryOp::LAdd)) = graph[result].op else { return None };
    let position = graph[result].args.iter().position(|&arg| arg == sum && graph[sum].op == Op::Param)?;
    Some((op, graph[result].args[1 - position]))
}

fn convert(graph: &mut Graph, block: Block) -> Option<()> {
    let End { flow: Flow::Branch(test @ Test::Compare(..)), targets, .. } = &graph[block].end else { return None };
    let (test, [yes, no]) = (*test, [&graph[targets[0]], &graph[targets[1]]]);
    (yes.end.flow == Flow::Jump && no.end.flow == Flow::Jump && yes.end.targets == no.end.targets).then_some(())?;

    let choices: Vec<_> = yes.end.args.iter().copied().zip(no.end.args.iter().copied()).collect();
    // On x86-64, Cranelift selects a floating-point value by a branch.
    let select_cost = |&(a, b): &(Value, Value)| match graph.kind(a) {
        _ if a == b => Some(0),
        Kind::Float | Kind::Double => None,
        _ => Some(1),
    };
    let nodes: Vec<Value> = yes.nodes.iter().chain(&no.nodes).copied().collect();
    let cost: u32 =
        nodes.iter().map(|&node| cost(graph, node)).chain(choices.iter().map(select_cost)).sum::<Option<_>>()?;
    let surprises = yes.frequency.min(no.frequency) / (yes.frequency + no.frequency).max(f32::MIN_POSITIVE);
    // A select that only chooses what to add delays nothing, and may let the loop run in vector lanes.
    let only_adds = choices.iter().all(|&(a, b)| a == b || addend(graph, a, b).or(addend(graph, b, a)).is_some());
    let worth = surprises * MISPREDICTION_COST * if only_adds { SUM_BONUS } else { 1.0 };
    (cost <= MAX_COST && cost as f32 <= worth).then_some(())?;

    let (merge, operands) = (yes.end.targets[0], graph[block].end.args.clone());
    let params = graph[merge].params.clone();
    graph[block].nodes.extend(nodes);
    let select = |((a, b), param): ((Value, Value), Value)| {
        let select = |graph: &mut Graph, choices: [Value; 2]| {
            let args: Args = operands.iter().copied().chain(choices).collect();
            graph.append(block, Node { op: Op::Select(test), args, ..graph[param] })
        };
        // `sum + (test ? x : 0)` keeps the select off the path from one sum to the next.
        let (op, sum, choices) = match (addend(graph, a, b), addend(graph, b, a)) {
            _ if a == b => return a,
            (Some((op, x)), _) => (op, b, [x, graph.constant(op.result(), 0)]),
            (_, Some((op, x))) => (op, a, [graph.constant(op.result(), 0), x]),
            _ => return select(graph, [a, b]),
        };
        let args = [sum, select(graph, choices)].into_iter().collect();
        graph.append(block, Node { op: Op::Binary(op), args, ..graph[param] })
    };
    let args = choices.into_iter().zip(params).map(select).collect();
    graph[block].end = End::jump(merge, args);
    Some(())
}

#[cfg(test)]
mod tests {
    use crate::passes::IF_CONVERSION;
    use crate::testing::optimize;

    fn convert(operation: &str, frequency: f32) -> String {
        let graph = format!(
            "entry(a: Int, b: Int):
                Branch Ne b, 0 -> yes -> no
            yes x{frequency}:
                changed = {operation} a, b
                Jump changed -> merge
            no x0.5:
                Jump b -> merge
            merge(result: Int):
                Return result"
        );
        optimize(&[IF_CONVERSION], &graph)
    }

    #[test]
    fn an_even_branch_becomes_a_select() {
        insta::assert_snapshot!(convert("ISub", 0.5));
    }

    #[test]
    fn a_conditional_sum_selects_its_addend() {
        insta::assert_snapshot!(convert("IAdd", 0.5));
    }

    #[test]
    fn a_lopsided_branch_stays_and_so_does_a_division() {
        assert!(convert("ISub", 0.005).contains("Branch"));
        assert!(convert("IDiv", 0.5).contains("Branch"));
    }
}
