//! The classes of `java.base` that most programs load, parsed ahead of time, with their usual methods translated.
//!
//! They are [frozen](super::frozen) in the order of the JDK's [list](super::list), which starts with what every
//! program needs, so a small program touches only the start of the file. Nothing in it depends on a run's options, and
//! each class is still defined, linked and initialised when it would be otherwise.

use std::fs::File;
use std::hash::BuildHasher;
use std::io::{self, Write};
use std::ops::Range;
use std::sync::LazyLock;

use bytes::Bytes;
use cortado_classfile::ClassFile;
use cortado_regcode::{Options, RegisterCode};
use cortado_runtime::class::MemberIndex;
use cortado_runtime::fatal;
use cortado_runtime::host::{BootClass, PreparedCode};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::frozen::{Freezer, Frozen, Mapping, Plain};
use super::list;
use super::store::Store;
use crate::library;

const MODULE: &str = "java.base";
const EXTENSION: &str = "classes";

/// Every class, in order of hash.
type Index = Box<[Entry]>;

#[derive(Clone)]
struct Entry {
    name_hash: u32,
    parsed: Frozen<(ClassFile, MemberIndex)>,
    /// In order of their positions in the class.
    methods: Vec<(u16, Frozen<RegisterCode>)>,
    /// Where the JDK's image has the class file.
    original: Range<usize>,
}

// SAFETY: this type, as the next two, is numbers in boxes, vectors and strings, and derives `Clone`.
unsafe impl Plain for Index {}
// SAFETY: as above.
unsafe impl Plain for (ClassFile, MemberIndex) {}
// SAFETY: as above.
unsafe impl Plain for RegisterCode {}

// SAFETY: only `write_if_absent` writes files with this extension.
static MAPPING: LazyLock<Option<Mapping<Index>>> = LazyLock::new(|| unsafe { Mapping::open(Store::find(EXTENSION)?) });

fn hash(name: &str) -> u32 {
    FxBuildHasher.hash_one(name) as u32
}

/// A class of the JDK's image, if the snapshot has it.
pub(crate) fn find(module: &str, name: &str) -> Option<BootClass> {
    let mapping = MAPPING.as_ref().filter(|_| module == MODULE)?;
    let index = mapping.root()?;
    let entry = &index[index.binary_search_by_key(&hash(name), |entry| entry.name_hash).ok()?];
    let (file, members) = mapping.get(&entry.parsed)?;
    (file.name() == name).then_some(BootClass::Prepared { file, members, code: entry })
}

impl PreparedCode for Entry {
    fn translated(&self, method: u16) -> Option<&'static RegisterCode> {
        let position = self.methods.binary_search_by_key(&method, |&(index, _)| index).ok()?;
        MAPPING.as_ref()?.get(&self.methods[position].1)
    }

    fn read_original(&self) -> Bytes {
        library().image.read(self.original.clone()).unwrap_or_else(|error| fatal(error))
    }
}

/// Makes the file for later runs, unless this run has it.
pub(crate) fn write_if_absent() {
    if MAPPING.is_none()
        && let Some((store, freezer)) = Store::find(EXTENSION).zip(Freezer::new())
    {
        store.write(|file| write(freezer, &store, file));
    }
}

fn write(mut freezer: Freezer, store: &Store, out: &mut File) -> io::Result<()> {
    // A full disk should refuse before the work is done, since it will be met in every run.
    out.write_all(&[0])?;
    let image = &library().image;
    let mut entries = FxHashMap::<&str, Entry>::default();
    for (name, methods) in list::lines(library().dialect.common_methods) {
        let place = image.place_of(MODULE, format!("{name}.class")).map_err(io::Error::other)?;
        let Some(original) = place else { continue };
        let bytes = image.read(original.clone()).map_err(io::Error::other)?;
        let file = ClassFile::parse(bytes).map_err(io::Error::other)?;
        if !entries.contains_key(name) {
            let parsed = freezer.freeze(&(file.abridged(), MemberIndex::new(&file)))?;
            entries.insert(name, Entry { name_hash: hash(name), parsed, methods: Vec::new(), original });
        }
        let translated = &mut entries.get_mut(name).expect("the class has its entry").methods;
        for index in methods.filter_map(|method| list::find_method(&file, method)) {
            let code =
                RegisterCode::translate(&file, &file.methods[usize::from(index)], Options { approximate_math: true });
            if let Some(code) = code.ok().filter(|code| !code.is_approximate()) {
                translated.push((index, freezer.freeze(&code)?));
            }
        }
        translated.sort_unstable_by_key(|&(index, _)| index);
    }
    let mut index: Index = entries.into_values().collect();
    index.sort_unstable_by_key(|entry| entry.name_hash);
    freezer.finish(&index, store, out)
}
