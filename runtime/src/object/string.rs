//! `java.lang.String` objects, and the table of interned ones.
//!
//! A string is a `byte[]` of Latin-1 if all its characters fit, and of native-endian UTF-16 otherwise. Since the
//! choice is forced, equal strings have equal bytes.

use std::hash::BuildHasher;

use cortado_classfile::text;
use hashbrown::HashTable;
use parking_lot::Mutex;
use rustc_hash::FxBuildHasher;

use super::{ObjRef, freeze};
use crate::{Local, Result, Storage, Thread, Weak, vm};

/// A string's bytes and whether they are UTF-16, valid until the next safepoint.
fn contents<'a>(string: ObjRef) -> (&'a [u8], bool) {
    let known = vm().known();
    assert!(string.class() == known.string);
    // SAFETY: the fields are this object's, and a string's bytes never change.
    unsafe {
        let bytes = ObjRef::from_bits(known.string_value.read_as(Storage::Ref, string))
            .map_or(&[][..], |value| &*value.elements());
        (bytes, known.string_coder.read_as(Storage::Byte, string) != 0)
    }
}

impl Local {
    /// A `String`'s characters.
    pub fn utf16(self) -> Vec<u16> {
        match contents(self.get()) {
            (bytes, false) => bytes.iter().map(|&byte| byte.into()).collect(),
            (bytes, true) => bytes.as_chunks().0.iter().map(|&pair| u16::from_ne_bytes(pair)).collect(),
        }
    }

    /// A `String`'s characters, in the form that class files' names take.
    pub fn text(self) -> String {
        match contents(self.get()) {
            // SAFETY: ASCII is UTF-8.
            (bytes, false) if bytes.is_ascii() => unsafe { String::from_utf8_unchecked(bytes.to_vec()) },
            _ => text::from_utf16(self.utf16()),
        }
    }
}

impl Thread {
    pub fn new_string(&self, text: &str) -> Result<Local> {
        match text.is_ascii() {
            true => self.string_of(text.as_bytes(), false),
            false => self.new_string_utf16(&text::to_utf16(text).collect::<Vec<_>>()),
        }
    }

    pub fn new_string_utf16(&self, units: &[u16]) -> Result<Local> {
        match units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<_>, _>>() {
            Ok(latin1) => self.string_of(&latin1, false),
            Err(_) => self.string_of(&units.iter().flat_map(|unit| unit.to_ne_bytes()).collect::<Vec<_>>(), true),
        }
    }

    fn string_of(&self, bytes: &[u8], utf16: bool) -> Result<Local> {
        let known = vm().known();
        let value = self.new_primitive_array(bytes)?;
        let string = self.new_instance(known.string)?;
        known.string_value.of(string).set(value);
        known.string_coder.of(string).set(utf16);
        freeze();
        Ok(string)
    }

    /// `String.intern`.
    pub fn intern(&self, string: Local) -> Local {
        let wanted = contents(string.get());
        let hash = FxBuildHasher.hash_one(wanted);
        let mut table = vm().strings.0.lock();
        let matches = |entry: &_| is_entry_for(entry, wanted);
        let entry = table.entry(hash, matches, |&(hash, _)| hash).or_insert_with(|| (hash, Weak::new(string)));
        entry.get().1.get(self).expect("the entry was just matched or made")
    }

    pub fn intern_text(&self, text: &str) -> Result<Local> {
        let known = text.is_ascii().then(|| vm().strings.find((text.as_bytes(), false))).flatten();
        known.map_or_else(|| self.new_string(text).map(|string| self.intern(string)), |string| Ok(self.root(string)))
    }
}

#[derive(Default)]
pub(crate) struct StringTable(Mutex<HashTable<(u64, Weak)>>);

fn is_entry_for((_, cell): &(u64, Weak), wanted: (&[u8], bool)) -> bool {
    cell.slot().get().is_some_and(|string| contents(string) == wanted)
}

impl StringTable {
    fn find(&self, wanted: (&[u8], bool)) -> Option<ObjRef> {
        let table = self.0.lock();
        table.find(FxBuildHasher.hash_one(wanted), |entry| is_entry_for(entry, wanted))?.1.slot().get()
    }

    /// Whether this very string is interned.
    pub(super) fn holds(&self, string: ObjRef) -> bool {
        self.find(contents(string)) == Some(string)
    }

    /// Forgets the strings that a collection has found dead.
    pub fn sweep(&self) {
        self.0.lock().retain(|(_, cell)| cell.slot().get().is_some());
    }
}
