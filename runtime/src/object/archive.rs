//! A graph of objects in a form that outlives its process.
//!
//! An archive fits only the build of the VM and the class library that made it. It keeps identity hashes, so hash
//! tables stay valid. It holds no classes and no statics: an object that is some class's constant is kept as a
//! reference to that field, so it keeps its identity.

use std::borrow::Cow;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::raw::Slot;
use super::{ELEMENTS_OFFSET, HUB_OFFSET, LOCK_OFFSET, ObjRef};
use crate::sync::lock_word;
use crate::{AccessFlags, ClassRef, FieldRef, Local, Result, Storage, Thread, vm};

/// In an archive, a reference is 0, or a copy's offset plus this, or twice a shared object's position counted from 1.
const COPY: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
pub struct Archive<'a> {
    /// The boot loader's names for them.
    classes: Vec<String>,
    #[serde(borrow)]
    shared: Vec<Shared<'a>>,
    /// The other objects, as they will lie in the heap. In place of its hub, each has a position in `classes`.
    #[serde(borrow, with = "serde_bytes")]
    copies: Cow<'a, [u8]>,
    /// The offsets of these copies.
    roots: Vec<u32>,
}

/// An object that the process which unpacks the archive may have already.
#[derive(Serialize, Deserialize)]
enum Shared<'a> {
    Interned(#[serde(borrow)] Cow<'a, str>),
    /// A hash of 0 is none.
    Constant {
        class: u32,
        field: u32,
        hash: u32,
    },
}

/// The objects of an archive, made again.
pub struct Unpacked {
    pub roots: Vec<Local>,
    /// The classes of all the objects. Those of the copies may not be initialised yet.
    pub classes: Vec<ClassRef>,
}

/// Where the references are in the instances of a class, or `None` for an array of references.
fn reference_offsets(class: ClassRef) -> Option<Vec<usize>> {
    let fields = class.ancestry().flat_map(|class| class.get().fields.iter());
    let references = fields.filter(|field| !field.is_static() && field.storage == Storage::Ref);
    (!class.hub().is_reference_array()).then(|| references.map(|field| field.offset() as usize).collect())
}

fn for_each_reference(object: ObjRef, offsets: Option<&[usize]>, visit: impl FnMut(usize)) {
    match offsets {
        Some(offsets) => offsets.iter().copied().for_each(visit),
        None => (0..object.length()).map(|index| ELEMENTS_OFFSET + index * Storage::Ref.size()).for_each(visit),
    }
}

/// Whether an instance means the same in another process.
fn is_portable(class: ClassRef) -> bool {
    let is_bound = &*class.name == "java/lang/Class" || class.ancestry().any(|it| &*it.name == "java/lang/Thread");
    let is_tracked = class.hub().reference_strength.is_some() || class.hub().has_finalizer;
    class.loader.is_boot() && !class.innermost().is_hidden() && !is_tracked && !is_bound
}

fn hash_of(object: ObjRef) -> u32 {
    object.identity_hash().unwrap_or(0) as u32
}

/// The objects in the `static final` fields of the boot loader's classes, other than strings and small numbers,
/// which any number of classes may share by chance.
fn constants() -> FxHashMap<usize, FieldRef> {
    let classes = vm().loaders.boot().defined_classes().into_iter().filter(|class| !class.is_hidden());
    let fields = classes.flat_map(|class| class.get().fields.iter().map(FieldRef::of));
    let is_constant = |field: &FieldRef| {
        field.access.contains(AccessFlags::STATIC | AccessFlags::FINAL) && field.storage == Storage::Ref
    };
    // SAFETY: a static reference is at its field's offset.
    let object = |field: FieldRef| unsafe { Slot::at(field.offset() as usize) }.get();
    let has_identity = |object: &ObjRef| !matches!(&*object.class().name, "java/lang/String" | "java/lang/Integer");
    let held = |field| Some((object(field).filter(has_identity)?.address(), field));
    fields.rev().filter(is_constant).filter_map(held).collect()
}

struct Packer<'a> {
    thread: &'a Thread,
    constants: FxHashMap<usize, FieldRef>,
    archive: Archive<'static>,
    classes: FxHashMap<ClassRef, u32>,
    /// What stands for each address that has been met.
    references: FxHashMap<usize, u32>,
    /// The objects to copy, in order, and their total size.
    copies: Vec<ObjRef>,
    size: u32,
}

impl Packer<'_> {
    fn class(&mut self, class: ClassRef) -> u32 {
        *self.classes.entry(class).or_insert_with(|| {
            self.archive.classes.push(class.name.to_string());
            self.archive.classes.len() as u32 - 1
        })
    }

    fn reference_to(&mut self, object: ObjRef) -> u32 {
        if let Some(&reference) = self.references.get(&object.address()) {
            return reference;
        }
        let shared = if let Some(&field) = self.constants.get(&object.address()) {
            Shared::Constant { class: self.class(field.class), field: field.index, hash: hash_of(object) }
        } else if object.class() == vm().known().string && vm().strings.holds(object) {
            Shared::Interned(self.thread.scope(|| self.thread.root(object).text()).into())
        } else {
            return self.place_copy(object) + COPY;
        };
        self.archive.shared.push(shared);
        *self.references.entry(object.address()).or_insert(2 * self.archive.shared.len() as u32)
    }

    fn place_copy(&mut self, object: ObjRef) -> u32 {
        let offset = self.size;
        self.size += object.size() as u32;
        self.copies.push(object);
        self.references.insert(object.address(), offset + COPY);
        offset
    }

    fn copy(&mut self, object: ObjRef, omitted: &[FieldRef]) {
        // SAFETY: these are the object's own bytes.
        let mut bytes = unsafe { std::slice::from_raw_parts(object.address() as *const u8, object.size()) }.to_vec();
        for field in omitted.iter().filter(|field| object.hub().is_subtype_of(field.class)) {
            bytes[field.offset() as usize..][..field.storage.size()].fill(0);
        }
        let (words, _) = bytes.as_chunks_mut();
        let position = |offset| offset / size_of::<u32>();
        words[position(HUB_OFFSET)] = self.class(object.class()).to_ne_bytes();
        words[position(LOCK_OFFSET)] = lock_word::unlocked(hash_of(object)).to_ne_bytes();
        for_each_reference(object, reference_offsets(object.class()).as_deref(), |offset| {
            let word = &mut words[position(offset)];
            // SAFETY: the object has a reference there.
            if let Some(target) = unsafe { Slot::at(object.address() + offset) }.get().filter(|_| *word != [0; 4]) {
                *word = self.reference_to(target).to_ne_bytes();
            }
        });
        self.archive.copies.to_mut().extend(bytes);
    }
}

impl Thread {
    /// Archives what `roots` reach, with the `omitted` fields cleared. The roots, which must be distinct, are copied
    /// even if they are constants. Gives `None` if an object cannot be archived.
    pub fn pack(&self, roots: &[Local], omitted: &[FieldRef]) -> Option<Archive<'static>> {
        self.without_safepoints(|| {
            let (archive, classes, references, copies, size) = Default::default();
            let mut packer =
                Packer { thread: self, constants: constants(), archive, classes, references, copies, size };
            packer.archive.roots = roots.iter().map(|root| packer.place_copy(root.get())).collect();
            for next in 0.. {
                let Some(&object) = packer.copies.get(next) else { break };
                is_portable(object.class()).then(|| packer.copy(object, omitted))?;
            }
            Some(packer.archive)
        })
    }

    /// Makes an archive's objects again. Gives `None` if a constant already has another identity hash, or if the
    /// nursery is too small.
    ///
    /// # Safety
    /// The archive must come from [`pack`](Self::pack) in the same build of the VM, on the same class library.
    pub unsafe fn unpack(&self, archive: &Archive) -> Result<Option<Unpacked>> {
        let classes = archive.classes.iter().map(|name| self.boot_class(name)).collect::<Result<Vec<_>>>()?;
        let shared = archive.shared.iter().map(|shared| self.find_shared(shared, &classes));
        let Some(shared) = shared.collect::<Result<Option<Vec<_>>>>()? else { return Ok(None) };
        let offsets: Vec<_> = classes.iter().map(|&class| reference_offsets(class)).collect();
        let Some(start) = self.allocate_for_many(archive.copies.len())? else { return Ok(None) };

        // SAFETY: the memory is new and young, and no safepoint comes before each copy has its hub and its references.
        let roots = unsafe {
            let copy_at = |offset: u32| ObjRef::at(start + offset as usize);
            archive.copies.as_ptr().copy_to_nonoverlapping(start as *mut u8, archive.copies.len());
            let mut next = 0;
            while next < archive.copies.len() {
                let object = copy_at(next as u32);
                let class = object.word(HUB_OFFSET).load(Relaxed) as usize;
                object.word(HUB_OFFSET).store(classes[class].hub().address(), Relaxed);
                for_each_reference(object, offsets[class].as_deref(), |offset| {
                    let target = match object.word(offset).load(Relaxed) {
                        0 => return,
                        copy if copy & COPY != 0 => copy_at(copy - COPY),
                        number => shared[number as usize / 2 - 1].get(),
                    };
                    Slot::at(object.address() + offset).set_unmarked(Some(target));
                });
                next += object.size();
            }
            archive.roots.iter().map(|&offset| self.root(copy_at(offset))).collect()
        };
        Ok(Some(Unpacked { roots, classes }))
    }

    fn find_shared(&self, shared: &Shared, classes: &[ClassRef]) -> Result<Option<Local>> {
        match *shared {
            Shared::Interned(ref text) => self.intern_text(text).map(Some),
            Shared::Constant { class, field, hash } => {
                let class = classes[class as usize];
                self.initialize(class)?;
                let object = self.non_null(class.fields[field as usize].static_place().get(self).reference())?;
                Ok((hash == 0 || self.identity_hash_or(object, || hash) == hash as i32).then_some(object))
            }
        }
    }
}
