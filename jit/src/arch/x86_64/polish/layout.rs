//! Orders the blocks so that the busiest edges take no jump (Pettis and Hansen, 1990), with the cold ones last.

use cranelift_entity::{EntitySet, SecondaryMap};
use iced_x86::{Code, Instruction};

use super::insn::valid;
use super::{Block, Function, Insn, Label};

/// Falling through saves a block with one way on a whole instruction, and not only that one is taken.
const JUMP_BONUS: f32 = 1.3;
/// Among equals, a loop is cut at the edge that already leads backwards.
const BACKWARD_PENALTY: f32 = 0.99;

/// A function whose blocks have all the jumps that they need in this order.
pub struct Arranged {
    pub function: Function,
    pub order: Vec<Label>,
}

pub fn arrange(mut function: Function) -> Arranged {
    skip_empty_blocks(&mut function);
    let order = order_of(&function);
    for (position, &label) in order.iter().enumerate() {
        let (block, following) = (&mut function.blocks[label], order.get(position + 1).copied());
        if let Some(branch) =
            block.insns.last_mut().filter(|last| last.is_jcc_short_or_near() && last.target == following)
        {
            *branch = branch.edited(Instruction::negate_condition_code);
            std::mem::swap(&mut branch.target, &mut block.next);
        }
        if let Some(next) = block.next.take_if(|next| Some(*next) != following) {
            block.insns.push(Insn::new(valid(Instruction::with_branch(Code::Jmp_rel32_64, 0))).leading_to(Some(next)));
        }
    }
    Arranged { function, order }
}

fn skip_empty_blocks(function: &mut Function) {
    // A cycle of empty blocks is left as it is.
    let onward = |label: &Label| function.blocks[*label].next.filter(|_| function.blocks[*label].insns.is_empty());
    let mut finals = SecondaryMap::with_default(Function::ENTRY);
    for label in function.blocks.keys() {
        finals[label] = std::iter::successors(Some(label), onward).take(function.blocks.len()).last().unwrap_or(label);
    }
    for Block { insns, next, table, .. } in function.blocks.values_mut() {
        let branches = insns.iter_mut().filter_map(|insn| insn.target.as_mut());
        branches.chain(next).chain(table.iter_mut().flat_map(|(targets, _)| targets)).for_each(|it| *it = finals[*it]);
    }
}

/// In their present order.
fn reachable(function: &Function) -> Vec<Label> {
    let (mut seen, mut work) = (EntitySet::new(), vec![Function::ENTRY]);
    while let Some(label) = work.pop() {
        if seen.insert(label) {
            work.extend(function.blocks[label].successors());
        }
    }
    seen.iter().collect()
}

/// The edges that could fall through, each with what that would gain.
fn edges(function: &Function, labels: &[Label]) -> Vec<(f32, Label, Label)> {
    let (entries, frequency) = (function.entries(), |label: Label| function.blocks[label].frequency);
    let mut edges = Vec::new();
    for &from in labels {
        let (block, whole) = (&function.blocks[from], frequency(from));
        let Some(next) = block.next else { continue };
        let Some(taken) = block.insns.last().filter(|last| last.is_jcc_short_or_near()).and_then(|last| last.target)
        else {
            edges.push((whole * JUMP_BONUS, from, next));
            continue;
        };
        // An edge is as busy as its target, if that has no other.
        let [to_next, to_taken] = [next, taken].map(|to| frequency(to).min(whole));
        let to_next = match (entries[next], entries[taken]) {
            (1, _) => to_next,
            (_, 1) => whole - to_taken,
            _ => whole * (to_next / (to_next + to_taken).max(f32::MIN_POSITIVE)),
        };
        edges.extend([(to_next, from, next), (whole - to_next, from, taken)]);
    }
    edges.retain(|&(_, from, to)| (frequency(from) == 0.0) == (frequency(to) == 0.0));
    edges.iter_mut().filter(|(_, from, to)| to <= from).for_each(|(gain, ..)| *gain *= BACKWARD_PENALTY);
    edges
}

fn order_of(function: &Function) -> Vec<Label> {
    let labels = reachable(function);
    let mut edges = edges(function, &labels);
    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    // Chains of blocks that fall into one another. Each end of a chain knows the other.
    let (mut follower, mut followers) = (SecondaryMap::<Label, Option<Label>>::new(), EntitySet::new());
    let mut other_end = SecondaryMap::with_default(Function::ENTRY);
    labels.iter().for_each(|&label| other_end[label] = label);
    for (_, from, to) in edges {
        if follower[from].is_none() && !followers.contains(to) && other_end[from] != to {
            let (head, tail) = (other_end[from], other_end[to]);
            (follower[from], other_end[head], other_end[tail]) = (Some(to), tail, head);
            followers.insert(to);
        }
    }
    let mut heads: Vec<Label> = labels.into_iter().filter(|&label| !followers.contains(label)).collect();
    heads[1..].sort_by_key(|&head| function.blocks[head].frequency == 0.0);
    heads.into_iter().flat_map(|head| std::iter::successors(Some(head), |&label| follower[label])).collect()
}
