//! The reachable blocks, their predecessors, and their dominators (by Cooper, Harvey and Kennedy's iteration).

use std::cell::OnceCell;

use cranelift_entity::SecondaryMap;
use smallvec::SmallVec;

use crate::{Block, Graph};

pub struct Cfg {
    /// In reverse postorder.
    pub order: Vec<Block>,
    pub predecessors: SecondaryMap<Block, Predecessors>,
    /// One more than the position in `order`, or 0 if unreachable.
    number: SecondaryMap<Block, u32>,
    /// Most passes never ask for them.
    dominators: OnceCell<Dominators>,
}

type Predecessors = SmallVec<[Block; 4]>;
type Dominators = SecondaryMap<Block, Option<Block>>;

impl Cfg {
    pub fn new(graph: &Graph) -> Self {
        let (mut order, mut predecessors, mut number) = (Vec::new(), SecondaryMap::new(), SecondaryMap::new());
        predecessors.resize(graph.blocks.len());
        number.resize(graph.blocks.len());
        let mut stack = vec![(graph.entry, graph[graph.entry].end.targets.iter())];
        number[graph.entry] = 1;
        while let Some((block, targets)) = stack.last_mut() {
            let Some(&target) = targets.next() else {
                order.extend(stack.pop().map(|(block, _)| block));
                continue;
            };
            Predecessors::push(&mut predecessors[target], *block);
            if std::mem::replace(&mut number[target], 1) == 0 {
                stack.push((target, graph[target].end.targets.iter()));
            }
        }
        order.reverse();
        (1..).zip(&order).for_each(|(position, &block)| number[block] = position);
        Self { order, predecessors, number, dominators: OnceCell::new() }
    }

    fn dominators(&self) -> &Dominators {
        self.dominators.get_or_init(|| {
            let (mut dominators, mut changed) = (Dominators::with_capacity(self.number.capacity()), true);
            while std::mem::take(&mut changed) {
                for &block in &self.order[1..] {
                    let is_known = |&it: &Block| it == self.order[0] || dominators[it].is_some();
                    let known = self.predecessors[block].iter().copied().filter(is_known);
                    let dominator = known.reduce(|a, b| self.meet(&dominators, a, b));
                    changed |= std::mem::replace(&mut dominators[block], dominator) != dominator;
                }
            }
            dominators
        })
    }

    /// Whether an edge goes backwards in the order, as a loop's does.
    pub fn retreats(&self, from: Block, to: Block) -> bool {
        self.number[to] <= self.number[from]
    }

    /// The immediate dominator, which only the entry lacks.
    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominators()[block]
    }

    pub fn common_dominator(&self, a: Block, b: Block) -> Block {
        self.meet(self.dominators(), a, b)
    }

    fn meet(&self, dominators: &Dominators, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if self.number[a] > self.number[b] { &mut a } else { &mut b };
            *later = dominators[*later].expect("only the first block has no dominator");
        }
        a
    }

    /// A block dominates itself.
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        std::iter::successors(Some(b), |&block| self.dominator(block))
            .find(|&block| self.number[block] <= self.number[a])
            == Some(a)
    }
}
