//! Objects: their layout, and the handles through which code outside the interpreter and the collector holds them.
//!
//! ```text
//! instance   | hub: 4 | lock word: 4 | fields …
//! array      | hub: 4 | lock word: 4 | length: 4 | padding: 4 | elements …
//! ```

mod archive;
mod array;
mod handle;
mod place;
pub mod raw;
mod string;
mod value;

pub use archive::{Archive, Unpacked};
pub use array::Primitive;
pub use handle::{Global, Local, RootCell, Weak};
pub(crate) use handle::{LocalCells, root_cells};
pub use place::Place;
pub use raw::ObjRef;
pub(crate) use string::StringTable;
pub use value::Value;

pub const HUB_OFFSET: usize = 0;
pub const LOCK_OFFSET: usize = 4;
pub const HEADER_SIZE: usize = 8;
pub const LENGTH_OFFSET: usize = 8;
/// The same for all arrays: the JDK's atomic views of a `byte[]` need its elements 8-byte aligned.
pub const ELEMENTS_OFFSET: usize = 16;

/// A reference in the heap is its object's address shifted right by this much.
pub const REFERENCE_SHIFT: u32 = 3;
pub const ALIGNMENT: usize = 1 << REFERENCE_SHIFT;

/// Keeps what has been stored in new objects before any later store of a reference to them. A thread that gets one
/// through a data race needs no barrier of its own, since the addresses that it reads depend on the reference.
///
/// Every object needs this for its header, and again for its final fields (JLS 17.5), whoever has filled them.
#[inline(always)]
pub fn freeze() {
    std::sync::atomic::fence(std::sync::atomic::Ordering::Release);
}
