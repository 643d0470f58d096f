//! Natural loops. A cycle with more than one entry is not one, and is left alone.

use cranelift_entity::SecondaryMap;

use super::Cfg;
use crate::{Alias, Block, Graph, Writes};

pub struct Loop {
    pub header: Block,
    /// In reverse postorder, inner loops' blocks included.
    pub blocks: Vec<Block>,
    pub parent: Option<usize>,
}

pub struct Loops {
    /// An outer loop comes before those inside it.
    pub all: Vec<Loop>,
    innermost: SecondaryMap<Block, Option<usize>>,
}

impl Loops {
    pub fn new(cfg: &Cfg) -> Self {
        let mut loops = Self { all: Vec::new(), innermost: SecondaryMap::new() };
        for &header in &cfg.order {
            let latches = cfg.predecessors[header].iter().copied();
            let mut work: Vec<Block> =
                latches.filter(|&latch| cfg.retreats(latch, header) && cfg.dominates(header, latch)).collect();
            if work.is_empty() {
                continue;
            }
            let index = Some(loops.all.len());
            let parent = std::mem::replace(&mut loops.innermost[header], index);
            while let Some(block) = work.pop() {
                if std::mem::replace(&mut loops.innermost[block], index) != index {
                    work.extend(&cfg.predecessors[block]);
                }
            }
            loops.all.push(Loop { header, blocks: Vec::new(), parent });
        }
        for &block in &cfg.order {
            let mut around = loops.innermost[block];
            while let Some(index) = around {
                loops.all[index].blocks.push(block);
                around = loops.all[index].parent;
            }
        }
        loops
    }

    /// The position in `all` of the innermost loop around a block.
    pub fn innermost(&self, block: Block) -> Option<usize> {
        self.innermost[block]
    }

    pub fn contains(&self, index: usize, block: Block) -> bool {
        std::iter::successors(self.innermost[block], |&inner| self.all[inner].parent).any(|around| around == index)
    }

    pub fn headed_by(&self, block: Block) -> Option<&Loop> {
        self.innermost[block].map(|index| &self.all[index]).filter(|found| found.header == block)
    }
}

/// The memory that a loop writes.
#[derive(Default)]
pub struct Written {
    aliases: Vec<Alias>,
    anything: bool,
}

impl Written {
    pub fn is_nothing(&self) -> bool {
        self.aliases.is_empty() && !self.anything
    }

    pub fn changes(&self, alias: Alias, is_immutable: bool) -> bool {
        self.aliases.contains(&alias) || (self.anything && !is_immutable)
    }
}

impl Loop {
    pub fn written(&self, graph: &Graph) -> Written {
        let mut written = Written::default();
        for &node in self.blocks.iter().flat_map(|&block| &graph[block].nodes) {
            match graph[node].op.writes() {
                Writes::Anything => written.anything = true,
                Writes::Only(alias) if !written.aliases.contains(&alias) => written.aliases.push(alias),
                _ => {}
            }
        }
        written
    }
}
