//! Access control (JVMS 5.4.4).

use crate::class::Class;
use crate::{AccessFlags, ClassRef, Exception, Result, Thread};

impl Class {
    /// Whether this is one of the classes that the JDK generates for reflection, which may access anything.
    pub(crate) fn is_reflection_accessor(&self) -> bool {
        self.ancestry().any(|class| &*class.name == "jdk/internal/reflect/MagicAccessorImpl" && class.loader.is_boot())
    }

    /// The host of the class's nest. A class whose claim to a nest does not hold is its own host.
    pub fn nest_host(&self, thread: &Thread) -> Result<ClassRef> {
        let this = self.as_meta();
        let Some(definition) = self.definition() else { return Ok(this) };
        if let Some(&host) = definition.nest_host.get() {
            return Ok(host);
        }
        let claimed = match definition.file.nest_host().filter(|_| !definition.hidden) {
            None => None,
            Some(index) => match thread.resolve_class(this, index) {
                Ok(host) => Some(host),
                Err(thrown) => thread.catch_only(thrown, Exception::Linkage).map(|_| None)?,
            },
        };
        let admits = |host: &ClassRef| {
            host.definition().is_some_and(|host| {
                host.file
                    .nest_members()
                    .into_iter()
                    .any(|member| host.file.pool.class_name(member) == Some(&*self.name))
            })
        };
        let host = claimed.filter(|&host| self.shares_package(host)).filter(admits);
        Ok(*definition.nest_host.get_or_init(|| host.unwrap_or(this)))
    }

    /// Whether this class may use a member that `holder` declares with `access`, naming it through `referenced`.
    pub fn can_access_member(
        &self,
        thread: &Thread,
        referenced: ClassRef,
        holder: ClassRef,
        access: AccessFlags,
    ) -> Result<bool> {
        let this = self.as_meta();
        let allowed = if access.contains(AccessFlags::PUBLIC) || this == holder {
            true
        } else if access.contains(AccessFlags::PRIVATE) {
            self.nest_host(thread)? == holder.nest_host(thread)?
        } else {
            let related = access.contains(AccessFlags::STATIC)
                || referenced.is_subtype_of(this)
                || self.is_subtype_of(referenced);
            self.shares_package(holder)
                || (access.contains(AccessFlags::PROTECTED) && self.is_subtype_of(holder) && related)
        };
        Ok(allowed || self.is_reflection_accessor())
    }
}

impl Thread {
    /// Throws unless `user` may name `class`.
    pub fn check_class_access(&self, user: ClassRef, class: ClassRef) -> Result<()> {
        let class = class.innermost();
        let message = if class.access.contains(AccessFlags::PUBLIC) {
            user.module.refusal(&user.name, class)
        } else {
            let refusal =
                || format!("failed to access class {class} from class {user} ({})", class.describe_origins(user));
            (!user.shares_package(class)).then(refusal)
        };
        message
            .filter(|_| !user.is_reflection_accessor())
            .map_or(Ok(()), |message| Err(self.throw(Exception::IllegalAccess, message)))
    }
}

/// The word for a member's access in a message, with a space after it.
pub(super) fn modifier(access: AccessFlags) -> &'static str {
    match access {
        _ if access.contains(AccessFlags::PRIVATE) => "private ",
        _ if access.contains(AccessFlags::PROTECTED) => "protected ",
        _ => "",
    }
}
