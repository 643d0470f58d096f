//! The run-time constant pool.
//!
//! An entry goes from unresolved to resolved or failed once, as a [`RaceCell`].

use std::fmt;

use cortado_classfile::Constant;

use super::{Dispatch, RaceCell};
use crate::events::Event;
use crate::{ClassRef, Exception, FieldRef, Global, Kind, MethodRef, PoolIndex, Result, Thread, Value, vm};

/// Few of a pool's entries are ever resolved, and those lie close together. So cells are made a group at a time.
pub struct PoolCache(Box<[RaceCell<[RaceCell<Entry>; GROUP]>]>);

const GROUP: usize = 16;

pub enum Entry {
    Class(ClassRef),
    Field(FieldRef),
    Method(ResolvedMethod),
    Constant(ResolvedConstant),
    /// The `LinkageError` of the first attempt, which every later one repeats (JVMS 5.4.3).
    Failed(Global),
}

pub struct ResolvedMethod {
    /// The class that the reference names.
    pub referenced: ClassRef,
    pub method: MethodRef,
    /// Present if `method` is a static adapter that stands in for the call: an extra last argument for it.
    pub appendix: Option<Global>,
    /// Keeps an adapter loaded.
    pub(super) keeper: Option<Global>,
}

pub enum ResolvedConstant {
    Number(Kind, u64),
    Object(Global),
}

impl Entry {
    pub(crate) fn cells(&self) -> impl Iterator<Item = &Global> {
        let cells = match self {
            Self::Method(method) => [method.appendix.as_ref(), method.keeper.as_ref()],
            Self::Constant(ResolvedConstant::Object(cell)) | Self::Failed(cell) => [Some(cell), None],
            Self::Class(_) | Self::Field(_) | Self::Constant(ResolvedConstant::Number(..)) => [None, None],
        };
        cells.into_iter().flatten()
    }
}

impl ResolvedMethod {
    /// How a call that selects by the receiver finds its target.
    pub fn dispatch(&self) -> Dispatch {
        Dispatch::through(self.referenced, self.method)
    }
}

impl ResolvedConstant {
    pub(super) fn new(value: Value) -> Self {
        match value {
            Value::Ref(object) => Self::Object(object.map_or_else(Global::empty, Global::new)),
            number => Self::Number(number.kind().expect("no constant is void"), number.to_bits()),
        }
    }

    pub fn value(&self, thread: &Thread) -> Value {
        match self {
            // SAFETY: a number is no address.
            &Self::Number(kind, bits) => unsafe { Value::from_bits(thread, kind, bits) },
            Self::Object(cell) => Value::Ref(cell.get(thread)),
        }
    }
}

impl PoolCache {
    pub(crate) fn new(len: usize) -> Self {
        Self((0..len.div_ceil(GROUP)).map(|_| RaceCell::default()).collect())
    }

    /// The entry, unless it is still unresolved.
    #[inline]
    pub fn get(&self, index: PoolIndex) -> Option<&Entry> {
        self.0.get(index.index() / GROUP)?.get()?[index.index() % GROUP].get()
    }

    pub(crate) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.0.iter().filter_map(RaceCell::get).flatten().filter_map(RaceCell::get)
    }

    pub(super) fn cell(&self, index: PoolIndex) -> Option<&RaceCell<Entry>> {
        let group = self.0.get(index.index() / GROUP)?;
        let cells = group.get().unwrap_or_else(|| group.offer(Default::default()).unwrap_or_else(|winner| winner));
        Some(&cells[index.index() % GROUP])
    }
}

impl Thread {
    /// The entry in `cell`, which `resolve` computes if there is none yet. It is never `Entry::Failed`.
    #[inline]
    pub(super) fn settle<'a>(
        &self,
        class: ClassRef,
        index: PoolIndex,
        cell: &'a RaceCell<Entry>,
        resolve: impl FnOnce() -> Result<Entry>,
    ) -> Result<&'a Entry> {
        if cell.get().is_none() {
            let (entry, failure) = match self.scope(resolve) {
                Ok(entry) => (entry, None),
                Err(thrown) => {
                    let error = self.catch_only(thrown, Exception::Linkage)?;
                    (Entry::Failed(Global::new(error)), Some(error))
                }
            };
            if let Ok(entry) = cell.offer(entry) {
                vm().events.emit(Event::Resolved { class, index, entry });
                failure.map_or(Ok(()), |error| Err(self.throw_object(error)))?;
            }
        }
        match cell.get().expect("some thread has set it") {
            Entry::Failed(error) => {
                // The reference keeps the cause for every entry but a call site.
                let is_site = matches!(class.defined().file.pool.get(index), Some(Constant::InvokeDynamic(_)));
                Err(self.repeat_failure(error, !is_site).unwrap_or_else(|thrown| thrown))
            }
            entry => Ok(entry),
        }
    }

    /// Throws a new error with the class, message and cause of an earlier one, and this thread's stack trace.
    #[cold]
    fn repeat_failure(&self, error: &Global, with_cause: bool) -> Result<crate::Thrown> {
        let first = error.get(self).expect("a failed entry has its error");
        let known = vm().known();
        // A program's own subclass may have any constructors, and no second one is made behind its back.
        if !first.class().loader.is_boot() {
            return Ok(self.throw_object(first));
        }
        let again =
            self.construct(first.class(), "(Ljava/lang/String;)V", &[known.throwable_message.of(first).get(self)])?;
        let cause = known.throwable_cause.of(first).get(self);
        // A throwable that is its own cause has none.
        if with_cause && cause != first.into() {
            known.throwable_cause.of(again).set(cause);
        }
        Ok(self.throw_object(again))
    }
}

impl fmt::Display for Entry {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Class(class) => write!(f, "class {class}"),
            Self::Field(field) if field.is_static() => write!(f, "static field {field}"),
            Self::Field(field) => write!(f, "field {field} at offset {}", field.offset()),
            Self::Method(ResolvedMethod { appendix: Some(_), .. }) => f.write_str("a method handle's adapter"),
            Self::Method(resolved) => match resolved.dispatch() {
                Dispatch::Direct { method } => write!(f, "method {method}"),
                Dispatch::Virtual { method, slot } => write!(f, "method {method} in vtable slot {}", slot.0),
                Dispatch::Interface { method, interface, slot } => {
                    write!(f, "method {method} in slot {} of the table for {interface}", slot.0)
                }
            },
            Self::Constant(_) => f.write_str("a constant"),
            Self::Failed(error) => match error.slot().get() {
                Some(error) => write!(f, "failure with {}", error.class()),
                None => f.write_str("failure"),
            },
        }
    }
}
