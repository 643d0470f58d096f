//! The checks that linking makes on a class that is not the JDK's own: verification (JVMS 5.4.1), and the loader
//! constraints that overriding imposes (JVMS 5.4.2).

use cortado_classfile::{ClassFile, Hierarchy, VerifyFailure};

use crate::load::constraints::{constrain, contestable_names};
use crate::{ClassRef, Exception, Fault, MethodRef, Result, Thread, Thrown};

/// The classes as the one being verified sees them.
struct View<'a> {
    thread: &'a Thread,
    class: ClassRef,
}

impl Hierarchy for View<'_> {
    type Class = ClassRef;
    type Error = Thrown;

    fn current(&self) -> ClassRef {
        self.class
    }

    fn is_hidden(&self) -> bool {
        self.class.is_hidden()
    }

    fn load(&mut self, name: &str) -> Result<ClassRef> {
        self.thread.load_class(self.class.loader, name)
    }

    fn superclass(&self, class: &ClassRef) -> Option<ClassRef> {
        class.superclass
    }

    fn class_file<'a>(&'a self, class: &'a ClassRef) -> &'a ClassFile {
        &class.defined().file
    }

    fn is_in_current_package(&self, class: &ClassRef) -> bool {
        self.class.shares_package(*class)
    }
}

impl Thread {
    pub(super) fn verify(&self, class: ClassRef) -> Result<()> {
        let verdict = cortado_classfile::verify(&class.defined().file, &mut View { thread: self, class });
        verdict.map_err(|failure| match failure {
            VerifyFailure::Invalid(error) => self.throw(Exception::Verify, error),
            VerifyFailure::Malformed(error) => self.throw(Exception::ClassFormat, error),
            VerifyFailure::Hierarchy(thrown) => thrown,
        })?;
        constrain_overriding(class).map_err(|fault| self.raise(fault))
    }
}

/// The methods of a class that can be overridden and whose descriptor can be contested.
fn contestable_methods(class: ClassRef) -> impl Iterator<Item = MethodRef> {
    let methods = class.get().methods.iter().map(|method| method.as_meta());
    methods.filter(|method| method.is_overridable_kind() && contestable_names(method.descriptor()).next().is_some())
}

fn constrain_overriding(class: ClassRef) -> Result<(), Fault> {
    let is_foreign = |other: ClassRef| {
        other.loader != class.loader
            && *other.is_contestable.get_or_init(|| contestable_methods(other).next().is_some())
    };
    if class.is_interface() || !class.ancestry().chain(class.all_interfaces.iter().copied()).any(is_foreign) {
        return Ok(());
    }
    let overriding = contestable_methods(class).filter_map(|method| {
        let mut inherited = class.ancestry().skip(1).filter_map(|ancestor| ancestor.own_namesake(&method));
        Some((method, inherited.find(|other| other.can_be_overridden_in(class))?))
    });
    let implementing = class
        .all_interfaces
        .iter()
        .flat_map(|&interface| contestable_methods(interface))
        .filter_map(|declared| Some((class.implementation_of(declared).ok()?, declared)));
    overriding.chain(implementing).try_for_each(|(selected, declared)| {
        constrain(selected.class, declared.class, declared.descriptor()).map_err(|conflict| {
            let (selected, declared) = (selected.spelled(), declared.class);
            let message = format!(
                "loader constraint violation for class {class}: when selecting method '{selected}' to override that of \
                 {declared}, {conflict}"
            );
            Fault::new(Exception::Linkage, message)
        })
    })
}
