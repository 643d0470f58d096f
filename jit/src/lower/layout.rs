//! Which blocks are laid out of line.

use cortado_ssa::analysis::{Cfg, Loops};
use cortado_ssa::{Block, Graph, Op};
use cranelift_entity::EntitySet;

/// A way on that is taken less often than this is not worth a place among the hot code.
const RARE: f32 = 0.02;

/// The blocks that are reached only through edges that are hardly ever taken. Leaving a loop is not such an edge.
pub fn cold_blocks(graph: &Graph, cfg: &Cfg, loops: &Loops) -> EntitySet<Block> {
    let mut cold = EntitySet::new();
    for &block in &cfg.order[1..] {
        let is_exit = graph[block].nodes.last().is_some_and(|&last| matches!(graph[last].op, Op::Deoptimize(..)));
        let is_rare = |from: Block| {
            let stays = loops.innermost(from).is_none_or(|index| loops.contains(index, block));
            cold.contains(from) || (stays && graph[block].frequency < RARE * graph[from].frequency)
        };
        let mut entries = cfg.predecessors[block].iter().copied().filter(|&from| !cfg.retreats(from, block));
        // A long loop repays its place however seldom it is entered.
        let is_busy = graph[block].frequency > 1.0 && loops.headed_by(block).is_some();
        if graph[block].frequency == 0.0 || is_exit || (!is_busy && entries.all(is_rare)) {
            cold.insert(block);
        }
    }
    cold
}
