//! The reachable blocks, their predecessors, and their dominators (by Cooper, Harvey and Kennedy's iteration).

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Graph};

pub struct Cfg {
    /// In reverse postorder.
    pub order: Vec<Block>,
    pub predecessors: SecondaryMap<Block, SmallVec<[Block; 2]>>,
    /// One more than the position in `order`, or 0 if unreachable.
    number: SecondaryMap<Block, u32>,
    dominators: SecondaryMap<Block, Option<Block>>,
}

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let mut cfg = Self {
            order: Vec::new(),
            predecessors: SecondaryMap::new(),
            number: SecondaryMap::new(),
            dominators: SecondaryMap::new(),
        };
        let mut stack = vec![(graph.entry, 0)];
        cfg.number[graph.entry] = 1;
        while let Some((block, next)) = stack.pop() {
            let Some(&target) = graph[block].end.targets.get(next) else {
                cfg.order.push(block);
                continue;
            };
            stack.push((block, next + 1));
            cfg.predecessors[target].push(block);
            if std::mem::replace(&mut cfg.number[target], 1) == 0 {
                stack.push((target, 0));
            }
        }
        cfg.order.reverse();
        (1..).zip(&cfg.order).for_each(|(number, &block)| cfg.number[block] = number);

        let mut changed = true;
        while std::mem::take(&mut changed) {
            for &block in &cfg.order[1..] {
                let known = cfg.predecessors[block]
                    .iter()
                    .copied()
                    .filter(|&it| it == graph.entry || cfg.dominators[it].is_some());
                let dominator = known.reduce(|a, b| cfg.common_dominator(a, b));
                changed |= std::mem::replace(&mut cfg.dominators[block], dominator) != dominator;
            }
        }
        cfg
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.number[block] != 0
    }

    /// Whether an edge goes backwards in the order, as a loop's does.
    pub fn retreats(&self, from: Block, to: Block) -> bool {
        self.number[to] <= self.number[from]
    }

    /// The immediate dominator, which only the entry lacks.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominators[block]
    }

    pub fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.number[a] > self.number[b] { &mut a } else { &mut b };
            *later = self.dominators[*later].expect("only the first block has no dominator");
        }
        a
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        std::iter::successors(Some(b), |&block| self.dominators[block])
            .find(|&block| self.number[block] <= self.number[a])
            == Some(a)
    }
}
