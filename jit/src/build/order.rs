//! The order in which a method's blocks are translated, and what each loop assigns.
//!
//! Code that is entered in the middle of a loop nest would have its loops entered from two sides. To keep them
//! natural, the rest of each enclosing iteration is peeled: jumping back before the entry starts a new *generation*, a
//! fresh copy of the method entered at that outer header.

use cortado_regcode::{InsnIndex, Reg, RegisterCode};
use fixedbitset::FixedBitSet;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// The generation, by its entry, and the block's first instruction.
type Key = (InsnIndex, InsnIndex);

struct Node {
    key: Key,
    end: InsnIndex,
    predecessors: SmallVec<[usize; 2]>,
}

pub struct Order {
    leaders: FixedBitSet,
    /// In reverse postorder.
    nodes: Vec<Node>,
    positions: FxHashMap<Key, usize>,
    peel: bool,
}

/// What a cycle through a block does.
pub struct Cycle {
    body: FixedBitSet,
    assigned: FixedBitSet,
    /// Whether the block is its only way in.
    pub is_natural: bool,
}

impl Cycle {
    pub fn contains(&self, block: usize) -> bool {
        self.body.contains(block)
    }

    pub fn assigns(&self, reg: Reg) -> bool {
        !self.is_natural || self.assigned.contains(reg.index())
    }
}

fn indices(start: InsnIndex, end: InsnIndex) -> impl Iterator<Item = InsnIndex> {
    (start.0..end.0).map(InsnIndex)
}

impl Order {
    pub fn new(code: &RegisterCode, entry: InsnIndex, peel: bool) -> Self {
        let mut leaders = FixedBitSet::with_capacity(code.insns.len() + 1);
        leaders.extend(
            [entry.index(), code.insns.len()]
                .into_iter()
                .chain(code.handlers.iter().map(|handler| handler.target.index())),
        );
        for (index, insn) in code.insns.iter().enumerate() {
            let mut ends_block = !insn.falls_through();
            insn.for_each_target(|target| {
                leaders.insert(target.index());
                ends_block = true;
            });
            leaders.extend(ends_block.then_some(index + 1));
        }
        let mut order = Self { leaders, nodes: Vec::new(), positions: FxHashMap::default(), peel };

        let mut edges = Vec::new();
        let mut stack = vec![order.visit(code, (entry, entry))];
        while let Some((node, successors)) = stack.last_mut() {
            match successors.pop() {
                Some(next) => {
                    edges.push((node.key, next));
                    if !order.positions.contains_key(&next) {
                        stack.push(order.visit(code, next));
                    }
                }
                None => order.nodes.extend(stack.pop().map(|(node, _)| node)),
            }
        }
        order.nodes.reverse();
        order.positions.extend(order.nodes.iter().enumerate().map(|(position, node)| (node.key, position)));
        for (from, to) in edges {
            order.nodes[order.positions[&to]].predecessors.push(order.positions[&from]);
        }
        order
    }

    /// A block and its successors. Those latest in the code are searched first, which keeps the code's own order.
    fn visit(&mut self, code: &RegisterCode, key @ (generation, start): Key) -> (Node, SmallVec<[Key; 4]>) {
        self.positions.insert(key, 0);
        let end = (start.0 + 1..).map(InsnIndex).find(|&at| self.starts_block(at)).expect("the end counts as a leader");
        let last = &code[InsnIndex(end.0 - 1)];
        let mut targets: SmallVec<[InsnIndex; 4]> = last.falls_through().then_some(end).into_iter().collect();
        last.for_each_target(|target| targets.push(target));
        for at in indices(start, end).filter(|&at| !code.handlers.is_empty() && code[at].can_throw()) {
            targets.extend(code.handlers_at(at).map(|handler| handler.target));
        }
        targets.sort();
        targets.dedup();
        (
            Node { key, end, predecessors: SmallVec::new() },
            targets.into_iter().map(|target| self.key(generation, target)).collect(),
        )
    }

    fn key(&self, generation: InsnIndex, target: InsnIndex) -> Key {
        (if self.peel { generation.min(target) } else { generation }, target)
    }

    pub fn starts_block(&self, at: InsnIndex) -> bool {
        self.leaders.contains(at.index())
    }

    pub fn start(&self, block: usize) -> InsnIndex {
        self.nodes[block].key.1
    }

    pub fn generation(&self, block: usize) -> InsnIndex {
        self.nodes[block].key.0
    }

    pub fn successor(&self, from: usize, target: InsnIndex) -> usize {
        self.positions[&self.key(self.generation(from), target)]
    }

    /// `None` unless some later block leads back to this one.
    pub fn cycle(&self, code: &RegisterCode, header: usize) -> Option<Cycle> {
        let mut work: Vec<usize> =
            self.nodes[header].predecessors.iter().copied().filter(|&from| from >= header).collect();
        if work.is_empty() {
            return None;
        }
        let mut body = FixedBitSet::with_capacity(self.nodes.len());
        body.insert(header);
        while let Some(block) = work.pop() {
            if !body.put(block) {
                work.extend(&self.nodes[block].predecessors);
            }
        }
        let mut assigned = FixedBitSet::with_capacity(code.registers.into());
        for node in body.ones().map(|block| &self.nodes[block]) {
            assigned.extend(indices(node.key.1, node.end).filter_map(|at| code[at].def()).map(|def| def.reg.index()));
            assigned.extend(
                code.handlers
                    .iter()
                    .filter(|handler| handler.target == node.key.1)
                    .map(|handler| handler.exception.index()),
            );
        }
        Some(Cycle { assigned, is_natural: body.minimum() == Some(header), body })
    }
}
