//! Loader constraints (JVMS 5.3.4): two loaders whose classes share a field or a method must agree on the classes
//! that its descriptor names.
//!
//! One lock covers both imposing a constraint and recording an initiating loader, so neither can slip past the other.

use cortado_classfile::descriptor;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::{ClassRef, LoaderRef, vm};

/// For each name, the groups of loaders that must agree on it. No loader is in two groups of one name.
#[derive(Default)]
pub(super) struct Constraints(Mutex<FxHashMap<Box<str>, Vec<Vec<LoaderRef>>>>);

/// The class that the loaders of a group have agreed on so far.
fn agreed(group: &[LoaderRef], name: &str) -> Option<ClassRef> {
    group.iter().find_map(|loader| loader.find_loaded(name))
}

impl Constraints {
    /// Runs `record` unless `loader` is bound to another class of that name, which is then the error.
    pub fn admit<T>(&self, loader: LoaderRef, class: ClassRef, record: impl FnOnce() -> T) -> Result<T, ClassRef> {
        let names = self.0.lock();
        let group = names.get(&class.name).and_then(|groups| groups.iter().find(|group| group.contains(&loader)));
        match group.and_then(|group| agreed(group, &class.name)) {
            Some(other) if other != class && loader.find_loaded(&class.name).is_none() => Err(other),
            _ => Ok(record()),
        }
    }

    pub fn forget(&self, dead: &FxHashSet<LoaderRef>) {
        self.0.lock().retain(|_, groups| {
            groups.retain_mut(|group| {
                group.retain(|loader| !dead.contains(loader));
                group.len() > 1
            });
            !groups.is_empty()
        });
    }

    /// Makes two loaders agree on a name. Returns false if they already differ.
    fn impose(&self, name: &str, loaders: [LoaderRef; 2]) -> bool {
        let mut names = self.0.lock();
        let groups = names.entry(name.into()).or_default();
        let [one, other] = loaders.map(|loader| {
            groups.iter().position(|group| group.contains(&loader)).unwrap_or_else(|| {
                groups.push(vec![loader]);
                groups.len() - 1
            })
        });
        if agreed(&groups[one], name).zip(agreed(&groups[other], name)).is_some_and(|(one, other)| one != other) {
            return false;
        }
        if one != other {
            let merged = groups.swap_remove(one.max(other));
            groups[one.min(other)].extend(merged);
        }
        true
    }
}

/// The classes in a field or method descriptor on which loaders could differ. Only the JDK defines those in `java`.
pub(crate) fn contestable_names(any_descriptor: &str) -> impl Iterator<Item = &str> {
    let last = if any_descriptor.starts_with('(') { descriptor::result(any_descriptor) } else { any_descriptor };
    let types = descriptor::parameters(any_descriptor).chain([last]);
    let names = types.filter_map(|name| descriptor::class_name(name.trim_start_matches('[')));
    names.filter(|name| !name.starts_with("java/"))
}

/// Makes the loaders of two classes agree on a descriptor. The error says on what they already differ.
pub(crate) fn constrain(one: ClassRef, other: ClassRef, any_descriptor: &str) -> Result<(), String> {
    let loaders = [one.loader, other.loader];
    if one.loader == other.loader {
        return Ok(());
    }
    let Some(name) = contestable_names(any_descriptor).find(|name| !vm().loaders.constraints.impose(name, loaders))
    else {
        return Ok(());
    };
    Err(format!(
        "the class loader {} of class {one} and the class loader {} of class {other} have different Class objects for \
         the type {} ({})",
        one.loader,
        other.loader,
        descriptor::dotted(name),
        one.describe_origins(other),
    ))
}
