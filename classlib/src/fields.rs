//! The library's fields, by name.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use cortado_runtime::{ClassRef, FieldRef, Local, Place, fatal};
use rustc_hash::FxBuildHasher;

/// A field that a class of the library, or one of its superclasses, must have.
pub(crate) fn field(class: ClassRef, name: &str) -> FieldRef {
    class.field_named(name).unwrap_or_else(|| fatal(format_args!("this JDK's {class} has no field {name}")))
}

/// As [`field`], for a boot class that is not hidden, through a cache of the addresses of a class and of its field.
fn boot_field(class: ClassRef, name: &str) -> FieldRef {
    static RECENT: [AtomicU64; 256] = [const { AtomicU64::new(0) }; _];
    let entry = &RECENT[FxBuildHasher.hash_one((class.address(), name.as_ptr())) as usize % RECENT.len()];
    let pair = Some(entry.load(Ordering::Acquire)).filter(|pair| (pair >> 32) as u32 == class.address());
    // SAFETY: the low half is a field of the class, which is never unloaded.
    let recent = pair.and_then(|pair| unsafe { FieldRef::from_address(pair as u32) });
    recent.filter(|recent| recent.name() == name).unwrap_or_else(|| {
        let found = field(class, name);
        entry.store(u64::from(class.address()) << 32 | u64::from(found.address()), Ordering::Release);
        found
    })
}

pub(crate) trait NamedFields {
    /// A field that the library declares. A program's subclass cannot shadow it.
    fn field(self, name: &str) -> Place;
}

impl NamedFields for Local {
    fn field(self, name: &str) -> Place {
        let declarer = self.class().ancestry().find(|class| class.loader.is_boot() && !class.is_hidden());
        boot_field(declarer.expect("Object is a boot class"), name).of(self)
    }
}
