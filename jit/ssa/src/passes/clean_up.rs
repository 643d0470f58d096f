//! Removes what other passes leave behind: parameters that have one value, jumps to a block with no other way in,
//! and nodes and parameters that nothing needs.

use cranelift_entity::{EntitySet, SecondaryMap};

use crate::analysis::Cfg;
use crate::{Block, Flow, Graph, Op, Value};

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::new(graph);
    replace_redundant_params(graph, &cfg);
    remove_dead_values(graph, &cfg);
    merge_blocks(graph, &cfg);
}

pub fn drop_checkpoints(graph: &mut Graph) {
    for block in graph.blocks.values_mut() {
        block.nodes.retain(|&node| !matches!(graph.nodes[node].op, Op::Checkpoint(_)));
    }
}

/// Leaves such parameters unused, for `remove_dead_values`.
fn replace_redundant_params(graph: &mut Graph, cfg: &Cfg) {
    let mut replacements: SecondaryMap<Value, Option<Value>> = SecondaryMap::new();
    let resolve = |replacements: &SecondaryMap<Value, Option<Value>>, value| {
        std::iter::successors(Some(value), |&value| replacements[value]).last().unwrap_or(value)
    };
    let (mut changed, mut any) = (true, false);
    while std::mem::take(&mut changed) {
        for &block in &cfg.order[1..] {
            for (index, &param) in graph[block].params.iter().enumerate() {
                let inputs =
                    cfg.predecessors[block].iter().map(|&from| resolve(&replacements, graph[from].end.args[index]));
                let mut others = inputs.filter(|&input| input != param);
                if let Some(only) =
                    others.next().filter(|&first| replacements[param].is_none() && others.all(|other| other == first))
                {
                    replacements[param] = Some(only);
                    (changed, any) = (true, true);
                }
            }
        }
    }
    for &block in cfg.order.iter().filter(|_| any) {
        graph.map_operands(block, |value| resolve(&replacements, value));
    }
}

fn remove_dead_values(graph: &mut Graph, cfg: &Cfg) {
    let mut positions: SecondaryMap<Value, Option<(Block, usize)>> = SecondaryMap::new();
    let mut work = graph[graph.entry].params.clone();
    for &block in &cfg.order {
        let data = &graph[block];
        data.params.iter().enumerate().for_each(|(index, &param)| positions[param] = Some((block, index)));
        work.extend(data.nodes.iter().filter(|&&node| !graph[node].op.is_removable()));
        match data.end.flow {
            Flow::Jump => {}
            Flow::Catch => work.extend(data.nodes.last()),
            _ => work.extend(&data.end.args),
        }
    }
    let mut live = EntitySet::new();
    while let Some(value) = work.pop() {
        if live.insert(value) {
            work.extend(&graph[value].args);
            if let Some((block, index)) = positions[value] {
                work.extend(cfg.predecessors[block].iter().map(|&from| graph[from].end.args[index]));
            }
        }
    }
    for &block in &cfg.order {
        graph[block].nodes.retain(|&node| live.contains(node));
        if graph[block].params.iter().any(|&param| !live.contains(param)) {
            let params = std::mem::take(&mut graph[block].params);
            for &from in &cfg.predecessors[block] {
                let mut is_live = params.iter().map(|&param| live.contains(param));
                graph[from].end.args.retain(|_| is_live.next() == Some(true));
            }
            graph[block].params = params.into_iter().filter(|&param| live.contains(param)).collect();
        }
    }
}

fn merge_blocks(graph: &mut Graph, cfg: &Cfg) {
    for &block in &cfg.order {
        while let (Flow::Jump, &[next]) = (&graph[block].end.flow, &graph[block].end.targets[..])
            && cfg.predecessors[next].len() == 1
            && graph[next].params.is_empty()
        {
            let absorbed = std::mem::take(&mut graph[next]);
            graph[block].nodes.extend(absorbed.nodes);
            graph[block].end = absorbed.end;
        }
    }
}

#[cfg(test)]
mod tests {
    use crate::passes::CLEAN_UP;
    use crate::testing::optimize;

    #[test]
    fn needless_parameters_nodes_and_jumps_go() {
        let graph = "
            entry(n: Int, k: Int):
                Jump 0, k, 1 -> head
            head(i: Int, same: Int, unused: Int):
                Branch Lt i, n -> body -> exit
            body:
                twice = IAdd unused, unused
                Jump -> latch
            latch:
                next = IAdd i, same
                Jump next, same, twice -> head
            exit:
                Return i";
        insta::assert_snapshot!(optimize(&[CLEAN_UP], graph));
    }
}
