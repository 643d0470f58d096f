//! The classes of `java.base` that most programs load, parsed ahead of time, with their usual methods translated.
//!
//! They are [frozen](super::frozen) in the order of the JDK's [list](super::list), which starts with what every
//! program needs, so a small program touches little of the file. Their constant pools share one text, in the same
//! order. Nothing here depends on a run's options, and each class is still defined, linked and initialised when it
//! would be otherwise.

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
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::frozen::{Freezer, Frozen, Mapping, Plain};
use super::list;
use super::store::Store;
use crate::dialect::dialect;
use crate::library;

const MODULE: &str = "java.base";
const EXTENSION: &str = "classes";

/// Every class, in order of hash.
type Index = Box<[Entry]>;

#[derive(Clone)]
struct Entry {
    name_hash: u32,
    parsed: Frozen<(ClassFile, MemberIndex)>,
    /// The part of the shared text that holds the constant pool's.
    text: Frozen<()>,
    /// In order of their positions in the class.
    methods: Vec<(u16, Frozen<RegisterCode>)>,
    /// Where the JDK's image has the class file.
    original: Range<usize>,
}

// SAFETY: this type, as the next two, is numbers in boxes, vectors and strings, and derives `Clone`.
unsafe impl Plain for Index {}
// SAFETY: as above, but that the constant pool borrows frozen text.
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
    let (file, members) = mapping.get(&entry.text).and(mapping.get(&entry.parsed))?;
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

/// A listed class, as the JDK has it.
struct Source {
    file: ClassFile,
    place: Range<usize>,
}

/// The listed classes that this JDK has, each once.
fn read_sources() -> io::Result<Vec<Source>> {
    let (image, mut seen, mut sources) = (&library().image, FxHashSet::default(), Vec::new());
    for (name, _) in list::lines(dialect().common_methods).filter(|&(name, _)| seen.insert(name)) {
        if let Some(place) = image.place_of(MODULE, format!("{name}.class")).map_err(io::Error::other)? {
            let bytes = image.read(place.clone()).map_err(io::Error::other)?;
            sources.push(Source { file: ClassFile::parse(bytes).map_err(io::Error::other)?, place });
        }
    }
    Ok(sources)
}

/// Where a class's texts start in the shared text, and how much of that they need.
struct Texts {
    starts: Vec<u32>,
    end: usize,
}

/// Joins the texts of all the classes, each text once.
fn share_texts(sources: &[Source]) -> (String, Vec<Texts>) {
    let (mut shared, mut starts) = (String::new(), FxHashMap::default());
    let mut texts = Vec::new();
    for source in sources {
        let start_of = |text| {
            *starts.entry(text).or_insert_with(|| {
                shared += text;
                (shared.len() - text.len()) as u32
            })
        };
        texts.push(Texts { starts: source.file.pool.texts().map(start_of).collect(), end: shared.len() });
    }
    (shared, texts)
}

fn write(mut freezer: Freezer, store: &Store, out: &mut File) -> io::Result<()> {
    // A full disk should refuse before the work is done, since it will be met in every run.
    out.write_all(&[0])?;
    let sources = read_sources()?;
    let (shared, texts) = share_texts(&sources);
    // SAFETY: the text is not used after this function.
    let shared = unsafe { freezer.freeze_text(shared) }?;
    let classes = sources.iter().zip(texts).map(|(source, texts)| (source.file.name(), (source, texts, None)));
    let mut classes: FxHashMap<_, (_, _, Option<Entry>)> = classes.collect();

    for (name, methods) in list::lines(dialect().common_methods) {
        let Some((Source { file, place }, texts, entry)) = classes.get_mut(name) else { continue };
        let entry = match entry {
            Some(entry) => entry,
            None => {
                let (mut abridged, text) = (file.abridged(), &shared[..texts.end]);
                abridged.pool.share_texts(text, texts.starts.drain(..));
                let parsed = freezer.freeze(&(abridged, MemberIndex::new(file)))?;
                let (text, original) = (Frozen::of_text(text), place.clone());
                entry.insert(Entry { name_hash: hash(name), parsed, text, methods: Vec::new(), original })
            }
        };
        for index in methods.filter_map(|method| list::find_method(file, method)) {
            let code =
                RegisterCode::translate(file, &file.methods[usize::from(index)], Options { approximate_math: true });
            if let Some(code) = code.ok().filter(|code| !code.is_approximate()) {
                entry.methods.push((index, freezer.freeze(&code)?));
            }
        }
        entry.methods.sort_unstable_by_key(|&(index, _)| index);
    }
    let mut index: Index = classes.into_values().filter_map(|(.., entry)| entry).collect();
    index.sort_unstable_by_key(|entry| entry.name_hash);
    freezer.finish(&index, store, out)
}
