//! The types of a frame's local variables, as a tree whose unchanged parts are shared between frames.
//!
//! A method may have 65,535 locals and thousands of frames. Copying a frame takes constant time, and comparing two
//! takes time in proportion to where they differ. Most methods need only one leaf.

use std::rc::Rc;

use super::types::Type;

const BITS: u32 = 4;
const WIDTH: usize = 1 << BITS;

#[derive(Clone, Default)]
enum Node {
    /// Every slot is [`Type::Top`].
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

/// A slot in which two sets of locals differ, with its type in each.
pub(super) type Difference = (usize, Type, Type);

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
                Node::Empty => return Type::Top,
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
                Node::Empty if shift == 0 => *node = Node::Leaf(Rc::new([Type::Top; WIDTH])),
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

    /// The slots in which `self` differs from `other`, leaving out those where `other` has [`Type::Top`], and how many
    /// slots had to be looked at.
    pub fn differences(&self, other: &Self) -> (Vec<Difference>, usize) {
        let mut found = (Vec::new(), 0);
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
    fn compare(&self, other: &Self, first: usize, shift: u32, found: &mut (Vec<Difference>, usize)) {
        match (self, other) {
            (_, Self::Empty) => return,
            (Self::Leaf(mine), Self::Leaf(theirs)) if Rc::ptr_eq(mine, theirs) => return,
            (Self::Branch(mine), Self::Branch(theirs)) if Rc::ptr_eq(mine, theirs) => return,
            (_, Self::Leaf(theirs)) => {
                let mine = if let Self::Leaf(mine) = self { mine } else { &[Type::Top; WIDTH] };
                let slots = (0..WIDTH).filter(|&slot| theirs[slot] != Type::Top && mine[slot] != theirs[slot]);
                found.0.extend(slots.map(|slot| (first + slot, mine[slot], theirs[slot])));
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
