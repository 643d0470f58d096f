//! Derives every block's frequency from the probabilities of the branches (Wu and Larus, 1994).
//!
//! The builder has to guess a loop's frequency before it has seen the body, so what leaves a loop need not add up to
//! what enters it. Afterwards it does, and the ratio of two frequencies can be taken for a number of iterations.

use cranelift_entity::SecondaryMap;

use crate::analysis::{Cfg, Loops};
use crate::{Block, Graph};

/// The iterations of a loop that has no way out but exits that were never taken.
const ENDLESS_TRIPS: f32 = 1000.0;
/// Keeps sums of frequencies finite in deep nests.
const MAX_FREQUENCY: f32 = 1e20;

pub fn run(graph: &mut Graph) {
    let cfg = Cfg::new(graph);
    let loops = Loops::new(&cfg);
    if loops.all.is_empty() {
        return;
    }
    let mut trips: SecondaryMap<Block, f32> = SecondaryMap::with_default(1.0);
    let mut frequencies: SecondaryMap<Block, f32> = SecondaryMap::new();
    // Spreads one entry to the first block over the others, and gives the part that leaves them.
    let mut spread = |blocks: &[Block], trips: &SecondaryMap<Block, f32>, is_outside: &dyn Fn(Block) -> bool| {
        frequencies[blocks[0]] = 1.0;
        for &block in &blocks[1..] {
            let forward = cfg.predecessors[block].iter().filter(|&&from| !cfg.retreats(from, block));
            let entries: f32 = forward.map(|&from| frequencies[from] * probability(graph, from, block)).sum();
            frequencies[block] = (entries * trips[block]).min(MAX_FREQUENCY);
        }
        let edges = blocks.iter().flat_map(|&from| graph[from].end.targets.iter().map(move |&to| (from, to)));
        let exits = edges.filter(|&(_, to)| is_outside(to));
        exits.map(|(from, to)| frequencies[from] * probability(graph, from, to)).sum::<f32>()
    };
    for (index, natural) in loops.all.iter().enumerate().rev() {
        let leaving = spread(&natural.blocks, &trips, &|block| !loops.contains(index, block));
        trips[natural.header] = if leaving.is_normal() { leaving.recip().max(1.0) } else { ENDLESS_TRIPS };
    }
    spread(&cfg.order, &trips, &|_| false);
    for block in cfg.order {
        if graph[block].frequency > 0.0 {
            graph[block].frequency = frequencies[block].max(f32::MIN_POSITIVE);
        }
    }
}

fn probability(graph: &Graph, from: Block, to: Block) -> f32 {
    match &graph[from].end.targets[..] {
        [_] => 1.0,
        all => graph[to].frequency / all.iter().map(|&it| graph[it].frequency).sum::<f32>().max(f32::MIN_POSITIVE),
    }
}

#[cfg(test)]
mod tests {
    use crate::passes::FREQUENCIES;
    use crate::testing::optimize;

    #[test]
    fn a_loop_is_left_as_often_as_it_is_entered() {
        let graph = "
            entry(n: Int):
                Jump 0 -> head
            head(i: Int) x500:
                Branch Lt i, n -> body -> exit
            body x450:
                next = IAdd i, 1
                Jump next -> head
            exit x50:
                Return i";
        insta::assert_snapshot!(optimize(&[FREQUENCIES], graph));
    }
}
