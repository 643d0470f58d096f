//! The library's fields, by name, for code that is not hot enough to keep a `FieldRef`.

use cortado_runtime::{ClassRef, FieldRef, Local, Place, fatal};

/// A field that a class of the library, or one of its superclasses, must have.
pub(crate) fn field(class: ClassRef, name: &str) -> FieldRef {
    class.field_named(name).unwrap_or_else(|| fatal(format_args!("this JDK's {class} has no field {name}")))
}

pub(crate) trait NamedFields {
    /// A field that the library declares. A program's subclass cannot shadow it.
    fn field(self, name: &str) -> Place;
}

impl NamedFields for Local {
    fn field(self, name: &str) -> Place {
        let declarer = self.class().ancestry().find(|class| class.loader.is_boot());
        field(declarer.expect("Object is a boot class"), name).of(self)
    }
}
