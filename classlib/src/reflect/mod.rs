//! Core reflection: the natives through which a program looks at, defines and calls classes.

pub(crate) mod access_control;
pub(crate) mod array;
pub(crate) mod boxing;
pub(crate) mod call;
pub(crate) mod callers;
pub(crate) mod class;
pub(crate) mod loader;
pub(crate) mod members;
pub(crate) mod module;
pub(crate) mod nesting;
pub(crate) mod pool;

use cortado_runtime::{ClassRef, Local, Result, Thread, vm};
pub(crate) use members::{field_of, method_of, new_executable, new_field};

/// A `Class[]`.
pub(crate) fn class_array(thread: &Thread, classes: impl IntoIterator<Item = Result<ClassRef>>) -> Result<Local> {
    array_of(thread, vm().known().class, classes.into_iter().map(|class| class?.mirror(thread)))
}

/// A `String[]`.
pub(crate) fn string_array(thread: &Thread, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Local> {
    array_of(thread, vm().known().string, texts.into_iter().map(|text| thread.new_string(text.as_ref())))
}

pub(crate) fn array_of(
    thread: &Thread,
    element: ClassRef,
    items: impl IntoIterator<Item = Result<Local>>,
) -> Result<Local> {
    thread.new_reference_array(element, &items.into_iter().collect::<Result<Vec<_>>>()?)
}

fn optional_string(thread: &Thread, text: Option<&str>) -> Result<Option<Local>> {
    text.map(|text| thread.new_string(text)).transpose()
}

fn optional_bytes(thread: &Thread, bytes: Option<&[u8]>) -> Result<Option<Local>> {
    bytes.map(|bytes| thread.new_primitive_array(bytes)).transpose()
}

fn optional_mirror(thread: &Thread, class: Option<ClassRef>) -> Result<Option<Local>> {
    class.map(|class| class.mirror(thread)).transpose()
}

/// The internal form of a binary name that a program has supplied.
fn internal_name(name: Local) -> String {
    name.text().replace('.', "/")
}
