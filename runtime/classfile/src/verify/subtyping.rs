//! Assignability (JVMS 4.10.1.2) and the merging of types (JVMS 4.10.2.2).
//!
//! Any class is taken to implement any interface, since that is checked when the interface is used. The order of the
//! tests decides which classes are loaded, and is the reference's.

use super::table::Types;
use super::types::{Name, Type};
use super::{Algorithm, Hierarchy, Verified};
use crate::AccessFlags;

/// A reference type as an array of a class: `int[][]` is an array of `Object`s.
fn as_objects(reference: Type) -> Option<(u8, Name)> {
    match reference.name() {
        Some(name) => Some((reference.dimensions(), name)),
        None => Some((reference.dimensions().checked_sub(1)?, Name::OBJECT)),
    }
}

impl<H: Hierarchy> Types<'_, H> {
    #[inline]
    pub fn is_assignable(&mut self, from: Type, to: Type, algorithm: Algorithm) -> Verified<H, bool> {
        if from == to { Ok(true) } else { self.widens(from, to, algorithm) }
    }

    fn widens(&mut self, from: Type, to: Type, algorithm: Algorithm) -> Verified<H, bool> {
        if to == Type::TOP {
            return Ok(true);
        }
        let (dimensions, Some(target), Some((from_dimensions, source))) =
            (to.dimensions(), to.name(), as_objects(from))
        else {
            return Ok(from == Type::NULL && to.is_initialized_reference());
        };
        if from.dimensions() < dimensions {
            return Ok(false);
        }
        let from_array = from.dimensions() > dimensions;
        match algorithm {
            _ if target == Name::OBJECT => Ok(from_dimensions >= dimensions),
            _ if from_dimensions < dimensions => Ok(false),
            Algorithm::Checking if from_array => Ok(self.is_interface(target)? && target.is_array_interface()),
            Algorithm::Inference if from_dimensions > dimensions => Ok(target.is_array_interface()),
            _ => Ok(self.is_interface(target)? || self.is_subclass(source, target, algorithm)?),
        }
    }

    fn is_interface(&mut self, name: Name) -> Verified<H, bool> {
        let class = self.load(name)?;
        Ok(self.hierarchy.class_file(&class).access.contains(AccessFlags::INTERFACE))
    }

    fn is_subclass(&mut self, source: Name, target: Name, algorithm: Algorithm) -> Verified<H, bool> {
        if source == Name::OBJECT && algorithm == Algorithm::Inference {
            return Ok(false);
        }
        if let Some(&known) = self.subclasses.get(&(source, target)) {
            return Ok(known);
        }
        let (ancestor, class) = (self.load(target)?, self.load(source)?);
        let answer = self.lineage(class).any(|class| class == ancestor);
        self.subclasses.insert((source, target), answer);
        Ok(answer)
    }

    /// A class and its superclasses.
    pub fn lineage(&self, class: H::Class) -> impl Iterator<Item = H::Class> {
        std::iter::successors(Some(class), |class| self.hierarchy.superclass(class))
    }

    /// The narrowest type that holds both.
    pub fn merge(&mut self, new: Type, old: Type) -> Verified<H, Type> {
        let (Some(left), Some(right)) = (as_objects(new), as_objects(old)) else {
            return Ok(match (new, old) {
                (Type::NULL, other) | (other, Type::NULL) if other.is_initialized_reference() => other,
                _ if new == old => old,
                _ => Type::TOP,
            });
        };
        if new == old {
            return Ok(old);
        }
        let ((dimensions, element), other) = if left.0 < right.0 { (left, old) } else { (right, new) };
        Ok(Type::object(
            dimensions,
            if other.dimensions() > dimensions {
                if element.is_array_interface() { element } else { Name::OBJECT }
            } else {
                self.common_superclass(left.1, right.1)?
            },
        ))
    }

    fn common_superclass(&mut self, new: Name, old: Name) -> Verified<H, Name> {
        if new == Name::OBJECT || old == Name::OBJECT {
            return Ok(Name::OBJECT);
        }
        if self.is_interface(old)? || self.is_interface(new)? {
            return Ok(Name::OBJECT);
        }
        if self.is_subclass(new, old, Algorithm::Inference)? {
            return Ok(old);
        }
        let (new, old) = (self.load(new)?, self.load(old)?);
        let [new, old] = [new, old].map(|class| self.lineage(class).collect::<Vec<_>>());
        let shared = new.into_iter().rev().zip(old.into_iter().rev()).take_while(|(a, b)| a == b).last();
        Ok(shared.map_or(Name::OBJECT, |(class, _)| self.name_of(class)))
    }
}
