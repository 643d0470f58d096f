//! Does two independent divisions or square roots of `double`s as one vector operation.
//!
//! The divider takes as long for two lanes as for one, and is what limits a loop that uses it. Each lane gives exactly
//! the scalar result. The first of a pair moves down to the second, and so does the arithmetic that depends on it.

use crate::analysis::Cfg;
use crate::{BinaryOp, Block, Graph, Lanes, Node, Op, Storage, UnaryOp, Value};

/// Bounds how long operands are kept in registers.
const MAX_DISTANCE: usize = 24;
/// Outside loops, the latency of packing and unpacking matters more than the divider's throughput.
const MIN_FREQUENCY: f32 = 8.0;

const PAIRED: [(Op, Lanes); 2] = [
    (Op::Unary(UnaryOp::Sqrt), Lanes::Unary(UnaryOp::Sqrt)),
    (Op::Binary(BinaryOp::DDiv), Lanes::Binary(BinaryOp::DDiv)),
];

pub fn run(graph: &mut Graph) {
    for block in Cfg::new(graph).order {
        if graph[block].frequency >= MIN_FREQUENCY {
            PAIRED.into_iter().for_each(|(op, lanes)| pair_all(graph, block, op, lanes));
        }
    }
}

fn pair_all(graph: &mut Graph, block: Block, op: Op, lanes: Lanes) {
    let nodes = std::mem::take(&mut graph[block].nodes);
    let mut rest = &nodes[..];
    while let Some((&first, after)) = rest.split_first() {
        rest = after;
        let Some((distance, dependents)) = (graph[first].op == op).then(|| find_partner(graph, first, after)).flatten()
        else {
            graph[block].nodes.push(first);
            continue;
        };
        let second = after[distance];
        graph[block].nodes.extend(after[..distance].iter().filter(|node| !dependents.contains(node)));
        let scalar = graph[first].clone();
        let vector =
            |lanes, args: &[Value]| Node { op: Op::Vector(Storage::Double, lanes), args: args.into(), ..scalar };
        let operands = scalar.args.iter().zip(graph[second].args.clone());
        let operands: Vec<_> =
            operands.map(|(&low, high)| graph.append(block, vector(Lanes::Pack, &[low, high]))).collect();
        let both = graph.append(block, vector(lanes, &operands));
        for (lane, value) in (0..).zip([first, second]) {
            graph[value] = vector(Lanes::Extract(lane), &[both]);
            graph[block].nodes.push(value);
        }
        graph[block].nodes.extend(dependents);
        rest = &after[distance + 1..];
    }
}

/// The position in `after` of a like node that does not depend on `first`, and the nodes before it that do.
fn find_partner(graph: &Graph, first: Value, after: &[Value]) -> Option<(usize, Vec<Value>)> {
    let mut dependents = Vec::new();
    for (distance, &value) in after.iter().enumerate().take(MAX_DISTANCE) {
        let node = &graph[value];
        match node.args.iter().any(|arg| *arg == first || dependents.contains(arg)) {
            true if graph.is_total(value) => dependents.push(value),
            false if node.op == graph[first].op => return Some((distance, dependents)),
            false if !node.op.is_safepoint() => {}
            _ => break,
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use crate::passes::PAIRING;
    use crate::testing::optimize;

    #[test]
    fn independent_divisions_pair_and_the_sum_keeps_its_order() {
        let graph = "
            entry(sum: Double, a: Double, b: Double) x10:
                x = DDiv 1.0, a
                partial = DAdd sum, x
                y = DDiv 1.0, b
                total = DAdd partial, y
                mean = DDiv total, b
                dependent = DDiv mean, a
                Return dependent";
        insta::assert_snapshot!(optimize(&[PAIRING], graph));
    }
}
