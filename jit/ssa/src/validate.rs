//! Checks a graph's invariants. Tests and `-XX:+VerifyIR` run this after every pass.

use cranelift_entity::SecondaryMap;

use crate::analysis::Cfg;
use crate::{Block, Exit, Flow, Graph, Kind, Op, Test, Value};

macro_rules! ensure {
    ($condition:expr, $($message:tt)*) => {
        if !$condition {
            return Err(format!($($message)*));
        }
    };
}

pub fn validate(graph: &Graph) -> Result<(), String> {
    let cfg = Cfg::new(graph);
    let mut homes: SecondaryMap<Value, Option<Block>> = SecondaryMap::new();
    for &block in &cfg.order {
        let data = &graph[block];
        let check_operands = |homes: &SecondaryMap<Value, Option<Block>>, args: &[Value]| {
            for &arg in args {
                let available = graph.is_constant(arg) || homes[arg].is_some_and(|home| cfg.dominates(home, block));
                ensure!(available && graph[arg].kind.is_some(), "{block} uses {arg}, which is not available there");
            }
            Ok(())
        };
        for (position, &value) in data.params.iter().chain(&data.nodes).enumerate() {
            let node = &graph[value];
            ensure!(
                (node.op == Op::Param) == (position < data.params.len()) && !graph.is_constant(value),
                "{value} is misplaced"
            );
            check_operands(&homes, &node.args)?;
            check_node(graph, value)?;
            let caught = data.end.flow == Flow::Catch && Some(&value) == data.nodes.last();
            let home = if caught { data.end.targets[0] } else { block };
            ensure!(homes[value].replace(home).is_none(), "{value} is in two places");
        }
        check_operands(&homes, &data.end.args)?;
        check_end(graph, &cfg, block)?;
    }
    Ok(())
}

fn kinds(graph: &Graph, values: &[Value]) -> Vec<Kind> {
    values.iter().map(|&value| graph.kind(value)).collect()
}

fn are_scalars(graph: &Graph, values: &[Value]) -> bool {
    !values.iter().any(|&value| graph[value].op.gives_vector())
}

fn test_kinds(test: Test) -> Vec<Kind> {
    vec![if let Test::Compare(kind, _) = test { kind } else { Kind::Ref }; test.operands()]
}

fn check_node(graph: &Graph, value: Value) -> Result<(), String> {
    let node = &graph[value];
    let (operands, state) = node.args.split_at(node.op.state_start().unwrap_or(node.args.len()));
    let object = |is_static: bool| (!is_static).then_some(Kind::Ref).into_iter();
    let expected: Option<Vec<Kind>> = match node.op {
        Op::Unary(op) => Some(op.operands().into()),
        Op::Binary(op) => Some(op.operands().into()),
        Op::Select(test) => Some(test_kinds(test).into_iter().chain(node.kind).chain(node.kind).collect()),
        Op::Guard { test, .. } => Some(test_kinds(test)),
        Op::Load(field) => Some(object(field.is_static).collect()),
        Op::Store(field) => Some(object(field.is_static).chain([field.storage.kind()]).collect()),
        Op::LoadElement(_) => Some(vec![Kind::Ref, Kind::Int]),
        Op::StoreElement(storage) => Some(vec![Kind::Ref, Kind::Int, storage.kind()]),
        _ => None,
    };
    ensure!(
        expected.is_none_or(|expected| expected == kinds(graph, operands)),
        "{value} has operands of the wrong kinds"
    );
    ensure!(matches!(node.op, Op::Vector(..)) || are_scalars(graph, &node.args), "{value} uses a vector");
    let uses_virtual = operands.iter().any(|&operand| matches!(graph[operand].op, Op::Virtual(_)));
    ensure!(!uses_virtual || matches!(node.op, Op::Virtual(_)), "{value} uses an object that is never allocated");
    if let Op::Guard { exit: Exit::Deoptimize(layout, _), .. } | Op::Deoptimize(layout, _) | Op::Checkpoint(layout) =
        node.op
    {
        let layout = &graph.layouts[layout];
        let size = layout.frames.iter().map(Vec::len).sum::<usize>() + usize::from(layout.throws);
        ensure!(size == state.len(), "{value} has a state of {} values, not {size}", state.len());
    }
    Ok(())
}

fn check_end(graph: &Graph, cfg: &Cfg, block: Block) -> Result<(), String> {
    let (end, last) = (&graph[block].end, graph[block].nodes.last().map(|&last| graph[last].op));
    let (operands, targets) = match &end.flow {
        Flow::Jump => (kinds(graph, &graph[end.targets[0]].params), 1),
        Flow::Branch(test) => (test_kinds(*test), 2),
        Flow::Switch(keys) => (vec![Kind::Int], keys.len() + 1),
        Flow::Catch => (Vec::new(), 2),
        Flow::Return => (graph.result.into_iter().collect(), 0),
        Flow::Unreachable => (Vec::new(), 0),
    };
    ensure!(kinds(graph, &end.args) == operands && end.targets.len() == targets, "the end of {block} is malformed");
    ensure!(are_scalars(graph, &end.args), "the end of {block} uses a vector");
    ensure!(end.flow != Flow::Catch || last.is_some_and(Op::can_throw), "nothing at the end of {block} can throw");
    ensure!(end.flow != Flow::Unreachable || last.is_some(), "{block} has no end");
    let is_private = |target: &Block| cfg.predecessors[*target].len() == 1 && graph[*target].params.is_empty();
    ensure!(end.flow == Flow::Jump || end.targets.iter().all(is_private), "{block} has a critical edge");
    Ok(())
}
