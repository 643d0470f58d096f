//! Finds a class's own members by name and descriptor. Descriptors tell fields from methods.
//!
//! The index is an open-addressed table that always has an empty row. It depends on the class file alone and holds no
//! pointer, so it can be made ahead of time.

use std::hash::BuildHasher;

use cortado_classfile::ClassFile;
use rustc_hash::FxBuildHasher;

#[derive(Clone, Default)]
pub struct MemberIndex(Box<[Row]>);

#[derive(Clone, Copy, PartialEq)]
struct Row {
    tag: u16,
    /// The position among the fields, or among the methods.
    member: u16,
}

const EMPTY: Row = Row { tag: 0, member: u16::MAX };

/// A member's name and descriptor, hashed once for a search through many classes.
#[derive(Clone, Copy)]
pub struct MemberKey<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    hash: u64,
}

impl<'a> MemberKey<'a> {
    pub fn new(name: &'a str, descriptor: &'a str) -> Self {
        Self { name, descriptor, hash: FxBuildHasher.hash_one((name, descriptor)) }
    }

    fn tag(self) -> u16 {
        (self.hash >> 32) as u16
    }

    /// The rows to look at, in order, in a table whose size is a power of two.
    fn probes(self, rows: usize) -> impl Iterator<Item = usize> + use<> {
        let start = self.hash as u32 as usize;
        (start..start + rows).map(move |row| row & (rows - 1))
    }
}

impl MemberIndex {
    pub fn new(file: &ClassFile) -> Self {
        let members = file.fields.len() + file.methods.len();
        let mut rows = vec![EMPTY; (members + members / 2 + 1).next_power_of_two()];
        for (member, index) in file.fields.iter().zip(0..).chain(file.methods.iter().zip(0..)) {
            let key = MemberKey::new(file.member_name(member), file.member_descriptor(member));
            let free = key.probes(rows.len()).find(|&row| rows[row] == EMPTY).expect("the table has room");
            rows[free] = Row { tag: key.tag(), member: index };
        }
        Self(rows.into())
    }

    /// Those of the class's fields, or of its methods, that may have this key.
    pub(super) fn candidates<'a, T>(&'a self, key: MemberKey, members: &'a [T]) -> impl Iterator<Item = &'a T> {
        let tag = key.tag();
        let rows = key.probes(self.0.len()).map(|row| self.0[row]).take_while(|&row| row != EMPTY);
        rows.filter(move |row| row.tag == tag).filter_map(|row| members.get(usize::from(row.member)))
    }
}
