//! Finds a class's own members by name and descriptor. Descriptors tell fields from methods.
//!
//! The index is an open-addressed table that always has an empty row. It also sums each method up, so that defining a
//! class seldom has to read a name. It depends on the class file alone, and so can be made ahead of time.

use std::hash::BuildHasher;

use cortado_classfile::{ClassFile, Member};
use rustc_hash::FxBuildHasher;

use crate::AccessFlags;

#[derive(Clone, Default)]
pub struct MemberIndex {
    rows: Box<[Row]>,
    /// In the class file's order.
    pub(crate) methods: Box<[MethodSummary]>,
}

#[derive(Clone, Copy, PartialEq)]
struct Row {
    tag: u16,
    /// The position among the fields, or among the methods.
    member: u16,
}

const EMPTY: Row = Row { tag: 0, member: u16::MAX };

#[derive(Clone, Copy)]
pub(crate) struct MethodSummary {
    pub(super) hash: MemberHash,
    pub access: AccessFlags,
    /// Whether the method takes part in overriding and selection (JVMS 5.4.5).
    pub is_overridable_kind: bool,
}

#[derive(Clone, Copy)]
pub(super) struct MemberHash(u32);

impl MemberHash {
    fn tag(self) -> u16 {
        (self.0 >> u16::BITS) as u16
    }

    /// The rows to look at, in order, in a table whose size is a power of two.
    fn probes(self, rows: usize) -> impl Iterator<Item = usize> {
        let start = self.0 as usize;
        (start..start + rows).map(move |row| row & (rows - 1))
    }
}

/// A member's name and descriptor, hashed once for a search through many classes.
#[derive(Clone, Copy)]
pub struct MemberKey<'a> {
    pub name: &'a str,
    pub descriptor: &'a str,
    pub(super) hash: MemberHash,
}

impl<'a> MemberKey<'a> {
    pub fn new(name: &'a str, descriptor: &'a str) -> Self {
        Self { name, descriptor, hash: MemberHash(FxBuildHasher.hash_one((name, descriptor)) as u32) }
    }
}

impl MemberIndex {
    pub fn new(file: &ClassFile) -> Self {
        let members = file.fields.len() + file.methods.len();
        let mut rows = vec![EMPTY; (members + members / 2 + 1).next_power_of_two()];
        let mut insert = |(index, member): (usize, &Member)| {
            let MemberKey { name, hash, .. } = MemberKey::new(file.member_name(member), file.member_descriptor(member));
            let free = hash.probes(rows.len()).find(|&row| rows[row] == EMPTY).expect("the table has room");
            rows[free] = Row { tag: hash.tag(), member: index as u16 };
            (name, hash)
        };
        file.fields.iter().enumerate().for_each(|field| _ = insert(field));
        let summarize = |(index, method)| {
            let ((name, hash), access) = (insert((index, method)), file.method_access(method));
            let is_bound = access.intersects(AccessFlags::STATIC | AccessFlags::PRIVATE) || name.starts_with('<');
            MethodSummary { hash, access, is_overridable_kind: !is_bound }
        };
        Self { methods: file.methods.iter().enumerate().map(summarize).collect(), rows: rows.into() }
    }

    /// Those of the class's fields, or of its methods, that may have this hash.
    pub(super) fn candidates<'a, T>(&'a self, hash: MemberHash, members: &'a [T]) -> impl Iterator<Item = &'a T> {
        let rows = hash.probes(self.rows.len()).map(|row| self.rows[row]).take_while(|&row| row != EMPTY);
        rows.filter(move |row| row.tag == hash.tag()).filter_map(|row| members.get(usize::from(row.member)))
    }
}
