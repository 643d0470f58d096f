//! Which combinations of access flags are legal (JVMS 4.1, 4.5, 4.6).

use crate::{AccessFlags as Flags, Version};

const VISIBILITY: Flags = Flags::PUBLIC.union(Flags::PROTECTED).union(Flags::PRIVATE);

fn has_one_visibility(access: Flags) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

/// The flags if the condition holds, otherwise none.
fn when(condition: bool, flags: Flags) -> Flags {
    if condition { flags } else { Flags::empty() }
}

pub(super) fn suit_class(access: Flags, major: u16) -> bool {
    let since_5 = major >= Version::JAVA_5;
    if access.contains(Flags::INTERFACE) {
        (access.contains(Flags::ABSTRACT) || major < Version::JAVA_6)
            && !access.intersects(Flags::FINAL | when(since_5, Flags::SUPER | Flags::ENUM))
    } else {
        !access.contains(Flags::ABSTRACT | Flags::FINAL) && !access.intersects(when(since_5, Flags::ANNOTATION))
    }
}

pub(super) fn suit_field(access: Flags, in_interface: bool, major: u16) -> bool {
    let suits_owner = !in_interface
        || access.contains(Flags::PUBLIC | Flags::STATIC | Flags::FINAL)
            && !access.intersects(Flags::TRANSIENT | when(major >= Version::JAVA_5, Flags::ENUM));
    suits_owner && has_one_visibility(access) && !access.contains(Flags::FINAL | Flags::VOLATILE)
}

pub(super) fn suit_method(access: Flags, name: &str, in_interface: bool, major: u16) -> bool {
    let since_5 = major >= Version::JAVA_5;
    let needs_body = Flags::STATIC
        | Flags::FINAL
        | Flags::NATIVE
        | when(since_5 || !in_interface, Flags::PRIVATE)
        | when(since_5, Flags::SYNCHRONIZED)
        | when(since_5 && major < Version::JAVA_17, Flags::STRICT);
    let body_agrees = !(access.contains(Flags::ABSTRACT) && access.intersects(needs_body));
    let not_inherited = Flags::FINAL | Flags::SYNCHRONIZED | Flags::NATIVE;
    match name {
        "<clinit>" => major < Version::JAVA_7 || access.contains(Flags::STATIC),
        "<init>" => {
            let forbidden = not_inherited | Flags::STATIC | Flags::ABSTRACT | when(since_5, Flags::BRIDGE);
            !in_interface && has_one_visibility(access) && !access.intersects(forbidden)
        }
        _ if !in_interface => body_agrees && has_one_visibility(access),
        _ if major >= Version::JAVA_8 => {
            let visibility = access & VISIBILITY;
            body_agrees && [Flags::PUBLIC, Flags::PRIVATE].contains(&visibility) && !access.intersects(not_inherited)
        }
        _ => {
            body_agrees && access.contains(Flags::PUBLIC | Flags::ABSTRACT) && (!since_5 || has_one_visibility(access))
        }
    }
}
