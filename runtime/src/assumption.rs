//! Facts that hold until the program ends them, and that compiled code may rely on till then.
//!
//! A fact is ended before anything can contradict it: a subclass before it is published, a field's constancy before
//! the write is linked. The thread that ends one goes on only when the compiler has dealt with the code that relied on it.

use std::fmt;
use std::sync::atomic::{AtomicU8, Ordering, fence};

use crate::class::Class;
use crate::{ClassRef, FieldRef, Local, MethodRef, Thread, vm};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Assumption {
    NoSubclass(ClassRef),
    /// Every subclass has the method in each slot of the vtable where its superclass does.
    NoOverride(MethodRef),
    /// A static field that only `<clinit>` writes, or a final one that only constructors do.
    Unchanged(FieldRef),
    /// The call sites with this identity hash keep their targets. Unlike the others, it can be made again once ended.
    SameTarget(i32),
}

/// How an assumption about a class or a member stands.
pub(crate) struct Standing(AtomicU8);

const HOLDS: u8 = 0;
/// Nothing new may rely on it, and the code that does has yet to be dealt with.
const ENDING: u8 = 1;
const ENDED: u8 = 2;

impl Standing {
    pub const fn new(holds: bool) -> Self {
        Self(AtomicU8::new(if holds { HOLDS } else { ENDED }))
    }
}

impl Assumption {
    fn standing<'a>(self) -> Option<&'a AtomicU8> {
        match self {
            Self::NoSubclass(class) => Some(&class.get().childless.0),
            Self::NoOverride(method) => Some(&method.get().unoverridden.0),
            Self::Unchanged(field) => Some(&field.get().unchanged.0),
            Self::SameTarget(_) => None,
        }
    }

    pub fn holds(self) -> bool {
        self.standing().is_none_or(|standing| standing.load(Ordering::Acquire) == HOLDS)
    }

    /// Whether no code relies on it any more, or ever will.
    pub fn has_ended(self) -> bool {
        self.standing().is_some_and(|standing| standing.load(Ordering::Acquire) == ENDED)
    }
}

impl Thread {
    /// May stop the world. Threads that race to end one assumption each see it through.
    pub fn end_assumption(&self, assumption: Assumption) {
        if assumption.has_ended() {
            return;
        }
        let advance = |stage| assumption.standing().map(|standing| standing.fetch_max(stage, Ordering::AcqRel));
        advance(ENDING);
        vm().compiler.inspect(|compiler| compiler.invalidate_dependents(self, assumption));
        advance(ENDED);
    }

    /// Must come before a field is written for native code, or its offset is handed to code that can write through it.
    pub fn expose_field(&self, field: FieldRef) -> FieldRef {
        self.end_assumption(Assumption::Unchanged(field));
        field
    }

    /// Must follow each change of a `CallSite`'s target. The compiler hashes a site before it reads the target, so it
    /// sees the change, or else this sees the hash.
    pub fn note_new_target(&self, site: Local) {
        fence(Ordering::SeqCst);
        site.get().identity_hash().inspect(|&hash| self.end_assumption(Assumption::SameTarget(hash)));
    }

    /// Ends what a class that is about to be published contradicts.
    pub(crate) fn extend_hierarchy(&self, class: &Class) {
        let Some(superclass) = class.superclass.filter(|_| !class.is_interface()) else { return };
        self.end_assumption(Assumption::NoSubclass(superclass));
        for (&inherited, &own) in superclass.hub().vtable().iter().zip(class.hub().vtable()) {
            if own != inherited {
                self.end_assumption(Assumption::NoOverride(inherited));
            }
        }
    }
}

/// Says what has ended it.
impl fmt::Display for Assumption {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoSubclass(class) => write!(f, "{class} has a subclass"),
            Self::NoOverride(method) => write!(f, "{method} is overridden"),
            Self::Unchanged(field) => write!(f, "{field} can change"),
            Self::SameTarget(_) => f.write_str("a call site has a new target"),
        }
    }
}
