//! Arrays: making them, viewing their elements, and copying between them.

use super::raw::{ObjRef, Slot};
use super::{ELEMENTS_OFFSET, HEADER_SIZE};
use crate::heap::cards;
use crate::{ClassRef, Exception, Fault, Local, Place, Result, Storage, Thread, vm};

/// A Rust type that the elements of a primitive array can be viewed as.
///
/// # Safety
/// It must be as wide as `STORAGE`, and valid for every bit pattern.
pub unsafe trait Primitive: Copy {
    const STORAGE: Storage;
}

macro_rules! primitives {
    ($($ty:ty: $storage:ident),*) => {$(
        // SAFETY: a plain number of that width.
        unsafe impl Primitive for $ty {
            const STORAGE: Storage = Storage::$storage;
        }
    )*};
}

primitives!(u8: Byte, i8: Byte, u16: Char, i16: Short, i32: Int, i64: Long, f32: Float, f64: Double, u32: Int, u64: Long);

impl ObjRef {
    /// The elements of a primitive array, valid until the next safepoint.
    #[inline]
    pub fn elements<T: Primitive>(self) -> *mut [T] {
        assert!(1 << self.hub().element_shift == size_of::<T>());
        self.contents()
    }

    /// The same memory as values of any size, as a `byte[]` holds UTF-16.
    #[inline]
    pub fn contents<T: Primitive>(self) -> *mut [T] {
        let hub = self.hub();
        assert!(hub.is_array() && !hub.is_reference_array());
        let length = (self.length() << hub.element_shift) / size_of::<T>();
        std::ptr::slice_from_raw_parts_mut((self.address() + ELEMENTS_OFFSET) as *mut T, length)
    }

    /// The fast path of `System.arraycopy`: copies and returns true, unless that needs a check of each element or
    /// has to throw.
    #[inline]
    pub fn try_copy(self, from: i32, target: Self, to: i32, count: i32) -> bool {
        let (hub, target_hub) = (self.hub(), target.hub());
        let fits = |array: Self, start: i32| start as usize + count as usize <= array.length();
        let Some(storage) = hub.class.element_storage() else { return false };
        let is_valid = (hub == target_hub || (target_hub.is_array() && hub.is_subtype_of(target_hub.class)))
            && (from | to | count) >= 0
            && fits(self, from)
            && fits(target, to);
        // SAFETY: that was just checked.
        is_valid.then(|| unsafe { self.copy_elements(storage, from, target, to, count) }).is_some()
    }

    /// # Safety
    /// Both arrays must be of `storage` and have these elements, and the target must be able to hold them.
    #[inline(always)]
    pub unsafe fn copy_elements(self, storage: Storage, from: i32, target: Self, to: i32, count: i32) {
        let at = |array: Self, index: i32| array.address() + ELEMENTS_OFFSET + index as usize * storage.size();
        let size = count as usize * storage.size();
        // SAFETY: the caller's promise. glibc's `memmove` never tears an aligned element.
        unsafe { std::ptr::copy(at(self, from) as *const u8, at(target, to) as *mut u8, size) };
        if storage == Storage::Ref {
            cards::mark_range(at(target, to)..at(target, to) + size);
        }
    }

    /// Copies the fields or elements of `original`, an object of the same class and length.
    fn copy_contents(self, original: Self) {
        let contents = self.address() + HEADER_SIZE..self.address() + self.size();
        // SAFETY: the two objects have the same layout, and are distinct.
        unsafe {
            let source = (original.address() + HEADER_SIZE) as *const u8;
            source.copy_to_nonoverlapping(contents.start as *mut u8, contents.len());
        }
        cards::mark_range(contents);
    }
}

impl Local {
    /// An array's length.
    #[inline]
    pub fn length(self) -> usize {
        assert!(self.get().hub().is_array());
        self.get().length()
    }

    /// Lends the elements of a primitive array to `body`, which must not reach a safepoint.
    #[inline]
    pub fn with_elements<T: Primitive, R>(self, thread: &Thread, body: impl FnOnce(&mut [T]) -> R) -> R {
        // SAFETY: the array cannot move without a safepoint.
        thread.without_safepoints(|| body(unsafe { &mut *self.get().elements() }))
    }

    /// The elements of an array of references.
    pub fn references(self, thread: &Thread) -> impl Iterator<Item = Option<Local>> {
        (0..).map_while(move |index| Place::element(self, index)).map(|place| place.get(thread).reference())
    }
}

impl Fault {
    pub fn out_of_bounds(index: i32, length: usize) -> Self {
        Self::new(Exception::ArrayIndexOutOfBounds, format!("Index {index} out of bounds for length {length}"))
    }

    pub fn array_store(value: ClassRef) -> Self {
        Self::new(Exception::ArrayStore, value)
    }
}

impl Thread {
    pub fn new_primitive_array<T: Primitive>(&self, elements: &[T]) -> Result<Local> {
        let array = self.new_array(vm().known().array_of(T::STORAGE), saturate(elements.len()))?;
        array.with_elements(self, |target| target.copy_from_slice(elements));
        Ok(array)
    }

    /// A new array of `element`s. The classes of the items are not checked.
    pub fn new_reference_array(&self, element: ClassRef, items: &[impl Into<Option<Local>> + Copy]) -> Result<Local> {
        let array = self.new_array(element.array_class(self)?, saturate(items.len()))?;
        for (place, &item) in (0..).map_while(|index| Place::element(array, index)).zip(items) {
            place.set(item.into());
        }
        Ok(array)
    }

    /// `multianewarray`: `class` has at least as many dimensions as there are lengths.
    pub fn new_multi_array(&self, class: ClassRef, lengths: &[i32]) -> Result<Local> {
        if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
            return Err(self.throw(Exception::NegativeArraySize, negative));
        }
        let array = self.new_array(class, lengths[0])?;
        if let (Some(element), [_, inner @ ..]) = (class.element(), lengths)
            && !inner.is_empty()
        {
            for place in (0..).map_while(|index| Place::element(array, index)) {
                self.scope(|| self.new_multi_array(element, inner).map(|row| place.set(row)))?;
            }
        }
        Ok(array)
    }

    /// A shallow copy of any object. Whether it is `Cloneable` is for the caller to check.
    pub fn clone_object(&self, original: Local) -> Result<Local> {
        let copy = match original.class() {
            class if class.is_array() => self.new_array(class, original.length() as i32)?,
            class => self.new_instance(class)?,
        };
        copy.get().copy_contents(original.get());
        Ok(copy)
    }

    /// `Object.clone`, if that needs no safepoint and does not throw.
    #[inline]
    pub fn try_clone(&self, original: ObjRef) -> Option<ObjRef> {
        let hub = original.hub();
        (!hub.is_array() && !hub.has_finalizer && hub.is_subtype_of(vm().known().cloneable)).then_some(())?;
        let copy = self.try_new_instance(hub)?;
        copy.copy_contents(original);
        super::freeze();
        Some(copy)
    }

    /// `System.arraycopy`.
    pub fn copy_array(&self, source: Local, from: i32, target: Local, to: i32, count: i32) -> Result<()> {
        let (source, target) = (source.get(), target.get());
        if source.try_copy(from, target, to, count) {
            return Ok(());
        }
        copy_checked(source, from, target, to, count).map_err(|fault| self.raise(fault))
    }
}

fn saturate(length: usize) -> i32 {
    length.try_into().unwrap_or(i32::MAX)
}

/// The rest of `System.arraycopy`: its errors, in the reference's order, and copies that check each element.
fn copy_checked(source: ObjRef, from: i32, target: ObjRef, to: i32, count: i32) -> Result<(), Fault> {
    let store_error = |message| Fault::new(Exception::ArrayStore, format_args!("arraycopy: {message}"));
    let index_error = |message| Fault::new(Exception::ArrayIndexOutOfBounds, format_args!("arraycopy: {message}"));
    let element_name = |role: &str, array: ObjRef| match array.class().element_storage() {
        None => Err(store_error(format!("{role} type {} is not an array", array.class()))),
        Some(Storage::Ref) => Ok("object array"),
        Some(storage) => Ok(storage.name()),
    };
    let (name, target_name) = (element_name("source", source)?, element_name("destination", target)?);
    if name != target_name {
        return Err(store_error(format!("type mismatch: can not copy {name}[] into {target_name}[]")));
    }
    let sides = [("source", source, from), ("destination", target, to)];
    if let Some((role, array, start)) = sides.iter().find(|(_, _, start)| *start < 0) {
        return Err(index_error(format!("{role} index {start} out of bounds for {name}[{}]", array.length())));
    }
    if count < 0 {
        return Err(index_error(format!("length {count} is negative")));
    }
    for (role, array, start) in sides {
        let (end, length) = (start as usize + count as usize, array.length());
        if end > length {
            return Err(index_error(format!("last {role} index {end} out of bounds for {name}[{length}]")));
        }
    }

    let [element, target_element] = [source, target].map(|array| array.class().element().expect("it is an array"));
    // SAFETY: only arrays of references get this far, and the indices were checked above.
    let slot = |array: ObjRef, index| unsafe { Slot::at(array.element(Storage::Ref, index).unwrap_unchecked()) };
    for index in 0..count {
        let item = slot(source, from + index).get();
        if item.is_some_and(|item| !item.hub().is_subtype_of(target_element)) {
            return Err(store_error(match target_element.is_subtype_of(element) {
                false => format!("type mismatch: can not copy {element}[] into {target_element}[]"),
                true => format!(
                    "element type mismatch: can not cast one of the elements of {element}[] to the type of the \
                     destination array, {target_element}"
                ),
            }));
        }
        slot(target, to + index).set(item);
    }
    Ok(())
}
