//! The types of a frame's local variables, as a tree whose unchanged parts are shared between frames.
//!
//! A method may have 65,535 locals and thousands of frames. Copying a frame takes constant time, and comparing two
//! takes time in proportion to where they differ. Most methods need only one leaf.

use std::rc::Rc;

use smallvec::SmallVec;

use super::types::Type;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

#[derive(Clone, Default)]
enum Node {
    /// Every slot is [`Type::TOP`].
    #[default]
    Empty,
    Leaf(Rc<[Type; WIDTH]>),
    Branch(Rc<[Node; WIDTH]>),
}

#[derive(Clone)]
pub(super) struct Locals {
    root: Node,
    /// How many bits of a slot's number lie below those that choose among the root's children.
    shift: u32,
    /// False only if no slot holds an uninitialised object.
    may_be_uninitialized: bool,
}

/// The slots in which two sets of locals differ, with their type in each.
pub(super) type Differences = SmallVec<[(usize, Type, Type); 4]>;

impl Locals {
    pub fn new(count: u16) -> Self {
        let shift = count.saturating_sub(1).checked_ilog2().unwrap_or(0) / BITS * BITS;
        Self { root: Node::Empty, shift, may_be_uninitialized: false }
    }

    #[inline]
    pub fn get(&self, slot: usize) -> Type {
        let (mut node, mut shift) = (&self.root, self.shift);
        loop {
            match node {
                Node::Empty => return Type::TOP,
                Node::Leaf(types) => return types[slot % WIDTH],
                Node::Branch(children) => (node, shift) = (&children[(slot >> shift) % WIDTH], shift - BITS),
            }
        }
    }

    /// Tells whether the type is new to the slot.
    pub fn set(&mut self, slot: usize, stored: Type) -> bool {
        if self.get(slot) == stored {
            return false;
        }
        self.may_be_uninitialized |= stored.is_uninitialized();
        let (mut node, mut shift) = (&mut self.root, self.shift);
        loop {
            match node {
                Node::Empty if shift == 0 => *node = Node::Leaf(Rc::new([Type::TOP; WIDTH])),
                Node::Empty => *node = Node::Branch(Rc::default()),
                Node::Leaf(types) => {
                    Rc::make_mut(types)[slot % WIDTH] = stored;
                    return true;
                }
                Node::Branch(children) => {
                    (node, shift) = (&mut Rc::make_mut(children)[(slot >> shift) % WIDTH], shift - BITS)
                }
            }
        }
    }

    /// The slots in which `self` differs from `other`, leaving out those where `other` has [`Type::TOP`], and how many
    /// slots had to be looked at.
    pub fn differences(&self, other: &Self) -> (Differences, usize) {
        let mut found = Default::default();
        self.root.compare(&other.root, 0, self.shift, &mut found);
        found
    }

    /// The slots that hold uninitialised objects, and how many slots had to be looked at.
    pub fn uninitialized(&self) -> (Vec<(usize, Type)>, usize) {
        if !self.may_be_uninitialized {
            return Default::default();
        }
        let (used, cost) = Self { root: Node::Empty, ..*self }.differences(self);
        (
            used.into_iter().map(|(slot, _, held)| (slot, held)).filter(|(_, held)| held.is_uninitialized()).collect(),
            cost,
        )
    }
}

impl Node {
    fn compare(&self, other: &Self, first: usize, shift: u32, found: &mut (Differences, usize)) {
        match (self, other) {
            (_, Self::Empty) => return,
            (Self::Leaf(mine), Self::Leaf(theirs)) if Rc::ptr_eq(mine, theirs) => return,
            (Self::Branch(mine), Self::Branch(theirs)) if Rc::ptr_eq(mine, theirs) => return,
            (_, Self::Leaf(theirs)) => {
                let mine = if let Self::Leaf(mine) = self { mine } else { &[Type::TOP; WIDTH] };
                let differs = |slot: usize| (mine[slot] != theirs[slot]) & (theirs[slot] != Type::TOP);
                // Most leaves have none, which this finds out with no branch.
                if (0..WIDTH).fold(false, |any, slot| any | differs(slot)) {
                    for slot in (0..WIDTH).filter(|&slot| differs(slot)) {
                        found.0.push((first + slot, mine[slot], theirs[slot]));
                    }
                }
            }
            (_, Self::Branch(theirs)) => {
                for (index, their_child) in theirs.iter().enumerate() {
                    let my_child = if let Self::Branch(mine) = self { &mine[index] } else { &Self::Empty };
                    my_child.compare(their_child, first + (index << shift), shift - BITS, found);
                }
            }
        }
        found.1 += WIDTH;
    }
}
