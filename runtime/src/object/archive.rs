//! A graph of objects in a form that outlives its process.
//!
//! An archive fits only the build of the VM and the class library that made it. It keeps identity hashes, so hash
//! tables stay valid. It holds no classes and no statics: an object that is some class's constant is kept as a
//! reference to that field, so it keeps its identity.

use std::borrow::Cow;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::raw::Slot;
use super::{ELEMENTS_OFFSET, HEADER_SIZE, ObjRef};
use crate::{AccessFlags, ClassRef, FieldRef, Local, Result, Storage, Thread, vm};

#[derive(Default, Serialize, Deserialize)]
pub struct Archive<'a> {
    /// The boot loader's names for them.
    classes: Vec<String>,
    /// The roots come first.
    #[serde(borrow)]
    objects: Vec<Object<'a>>,
    /// What follows the header in each copied object. A reference is its object's position plus one.
    #[serde(borrow, with = "serde_bytes")]
    bodies: Cow<'a, [u8]>,
}

/// A hash of 0 is none.
#[derive(Serialize, Deserialize)]
enum Object<'a> {
    Copied { class: u32, length: u32, hash: u32 },
    Interned(#[serde(borrow)] Cow<'a, str>),
    Constant { class: u32, field: u32, hash: u32 },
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
    class.loader.is_boot() && !class.innermost().is_hidden() && class.hub().reference_strength.is_none() && !is_bound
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

#[derive(Default)]
struct Packer {
    archive: Archive<'static>,
    classes: FxHashMap<ClassRef, u32>,
    found: Vec<ObjRef>,
    numbers: FxHashMap<usize, u32>,
}

impl Packer {
    fn class(&mut self, class: ClassRef) -> u32 {
        *self.classes.entry(class).or_insert_with(|| {
            self.archive.classes.push(class.name.to_string());
            self.archive.classes.len() as u32 - 1
        })
    }

    fn number(&mut self, object: ObjRef) -> u32 {
        *self.numbers.entry(object.address()).or_insert_with(|| {
            self.found.push(object);
            self.found.len() as u32
        })
    }

    fn copy(&mut self, object: ObjRef, omitted: &[FieldRef]) {
        // SAFETY: these are the object's own bytes.
        let mut bytes = unsafe { std::slice::from_raw_parts(object.address() as *const u8, object.size()) }.to_vec();
        for field in omitted.iter().filter(|field| object.hub().is_subtype_of(field.class)) {
            bytes[field.offset() as usize..][..field.storage.size()].fill(0);
        }
        for_each_reference(object, reference_offsets(object.class()).as_deref(), |offset| {
            let word = &mut bytes[offset..][..Storage::Ref.size()];
            // SAFETY: the object has a reference there.
            if let Some(target) = unsafe { Slot::at(object.address() + offset) }.get().filter(|_| word != [0; 4]) {
                word.copy_from_slice(&self.number(target).to_ne_bytes());
            }
        });
        self.archive.bodies.to_mut().extend_from_slice(&bytes[HEADER_SIZE..]);
    }
}

impl Thread {
    /// Archives what `roots` reach, with the `omitted` fields cleared. The roots, which must be distinct, are copied
    /// even if they are constants. Gives `None` if an object cannot be archived.
    pub fn pack(&self, roots: &[Local], omitted: &[FieldRef]) -> Option<Archive<'static>> {
        self.without_safepoints(|| {
            let (mut packer, constants) = (Packer::default(), constants());
            roots.iter().for_each(|root| _ = packer.number(root.get()));
            while let Some(&object) = packer.found.get(packer.archive.objects.len()) {
                let (class, hash) = (object.class(), object.identity_hash().unwrap_or(0) as u32);
                let constant = constants.get(&object.address()).filter(|_| packer.archive.objects.len() >= roots.len());
                let packed = if let Some(field) = constant {
                    Object::Constant { class: packer.class(field.class), field: field.index, hash }
                } else if class == vm().known().string && vm().strings.holds(object) {
                    Object::Interned(self.scope(|| self.root(object).text()).into())
                } else {
                    is_portable(class).then(|| packer.copy(object, omitted))?;
                    let length = if class.is_array() { object.length() as u32 } else { 0 };
                    Object::Copied { class: packer.class(class), length, hash }
                };
                packer.archive.objects.push(packed);
            }
            Some(packer.archive)
        })
    }

    /// Makes an archive's objects again, the roots first. It initialises the classes of constants, but not those of
    /// the copies. Gives `None` if a constant already has another identity hash.
    ///
    /// # Safety
    /// The archive must come from [`pack`](Self::pack) in the same build of the VM, on the same class library.
    pub unsafe fn unpack(&self, archive: &Archive) -> Result<Option<Vec<Local>>> {
        let classes = archive.classes.iter().map(|name| self.boot_class(name)).collect::<Result<Vec<_>>>()?;
        let mut objects = Vec::with_capacity(archive.objects.len());
        for object in &archive.objects {
            let (object, hash) = match *object {
                Object::Interned(ref text) => (self.intern_text(text)?, 0),
                Object::Copied { class, length, hash } => match classes[class as usize] {
                    array if array.is_array() => (self.new_array(array, length as i32)?, hash),
                    class => (self.new_instance(class)?, hash),
                },
                Object::Constant { class, field, hash } => {
                    let class = classes[class as usize];
                    self.initialize(class)?;
                    (self.non_null(class.fields[field as usize].static_place().get(self).reference())?, hash)
                }
            };
            if hash != 0 && self.identity_hash_or(object, || hash) != hash as i32 {
                return Ok(None);
            }
            objects.push(object);
        }

        let offsets: Vec<_> = classes.iter().map(|&class| reference_offsets(class)).collect();
        let mut bodies = &archive.bodies[..];
        for (object, packed) in objects.iter().map(|object| object.get()).zip(&archive.objects) {
            let Object::Copied { class, .. } = *packed else { continue };
            let body = bodies.split_off(..object.size() - HEADER_SIZE).expect("each copy has its body");
            // SAFETY: the body has the object's size and layout, and its references are put right before a safepoint.
            unsafe { body.as_ptr().copy_to_nonoverlapping((object.address() + HEADER_SIZE) as *mut u8, body.len()) };
            for_each_reference(object, offsets[class as usize].as_deref(), |offset| {
                if let Some(index) = object.word(offset).load(std::sync::atomic::Ordering::Relaxed).checked_sub(1) {
                    // SAFETY: the object has a reference there.
                    unsafe { Slot::at(object.address() + offset) }.set(Some(objects[index as usize].get()));
                }
            });
        }
        Ok(Some(objects))
    }
}
