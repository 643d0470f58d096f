//! Descriptors and names (JVMS 4.2, 4.3).
//!
//! The functions that take a descriptor apart assume that it is valid. If it is not they give nonsense, but never panic.

use crate::{Kind, Storage};

/// The most dimensions that an array type may have.
pub const MAX_DIMENSIONS: usize = 255;

/// The field descriptors of a method's parameters.
#[inline]
pub fn parameters(method_descriptor: &str) -> Parameters<'_> {
    Parameters { rest: method_descriptor.strip_prefix('(').unwrap_or_default() }
}

/// The iterator that [`parameters`] gives.
#[derive(Clone, Debug)]
pub struct Parameters<'a> {
    rest: &'a str,
}

impl<'a> Parameters<'a> {
    /// The descriptor of the method's result, which follows the remaining parameters.
    #[inline]
    pub fn result(mut self) -> &'a str {
        // A class name may contain `)`, so the parameters have to be walked.
        self.by_ref().for_each(drop);
        self.rest.strip_prefix(')').unwrap_or_default()
    }
}

impl<'a> Iterator for Parameters<'a> {
    type Item = &'a str;

    #[inline]
    fn next(&mut self) -> Option<&'a str> {
        let (first, rest) = split_field(self.rest)?;
        self.rest = rest;
        Some(first)
    }
}

/// The field descriptor of a method's result, or `V`.
pub fn result(method_descriptor: &str) -> &str {
    parameters(method_descriptor).result()
}

/// The kinds of a method's parameters.
pub fn parameter_kinds(method_descriptor: &str) -> impl Iterator<Item = Kind> + Clone {
    parameters(method_descriptor).filter_map(Kind::from_descriptor)
}

/// The name by which a `CONSTANT_Class` refers to a type. A primitive type has none.
pub fn class_name(field_descriptor: &str) -> Option<&str> {
    if field_descriptor.starts_with('[') {
        return Some(field_descriptor);
    }
    field_descriptor.strip_prefix('L')?.strip_suffix(';')
}

/// The number of dimensions, which is 0 for a type that is no array.
#[inline]
pub fn dimensions(field_descriptor: &str) -> usize {
    field_descriptor.bytes().take_while(|&byte| byte == b'[').count()
}

/// The name of a class or package as the language has it, with dots (JVMS 4.2.1).
pub fn dotted(internal_name: &str) -> String {
    internal_name.replace('/', ".")
}

/// A type as source code spells it, such as `java.lang.String[]` or `void`.
pub fn java_type(field_descriptor: &str) -> String {
    let dimensions = dimensions(field_descriptor);
    let element = &field_descriptor[dimensions..];
    let name = match class_name(element) {
        Some(class) => dotted(class),
        None => Storage::from_descriptor(element).map_or("void", Storage::name).to_owned(),
    };
    name + &"[]".repeat(dimensions)
}

pub fn is_field_descriptor(text: &str) -> bool {
    is_field_descriptor_with(text, is_binary_name)
}

/// The sorts of punctuation in a name, as bits.
mod marks {
    pub const NOWHERE: u8 = 1;
    pub const SLASH: u8 = 2;
    pub const ANGLE: u8 = 4;

    pub static OF_BYTE: [u8; 256] = {
        let mut table = [0; 256];
        [table[b'.' as usize], table[b';' as usize], table[b'[' as usize]] = [NOWHERE; 3];
        [table[b'/' as usize], table[b'<' as usize], table[b'>' as usize]] = [SLASH, ANGLE, ANGLE];
        table
    };
}

/// Names are short, so a scan with no branch in it beats one that could stop early.
fn is_name_without(text: &str, forbidden: u8) -> bool {
    !text.is_empty() && text.bytes().fold(0, |seen, byte| seen | marks::OF_BYTE[usize::from(byte)]) & forbidden == 0
}

/// Whether the text can name a field or a local variable.
pub fn is_unqualified_name(text: &str) -> bool {
    is_name_without(text, marks::NOWHERE | marks::SLASH)
}

pub fn is_method_name(text: &str) -> bool {
    is_name_without(text, marks::NOWHERE | marks::SLASH | marks::ANGLE) || matches!(text, "<init>" | "<clinit>")
}

/// Whether the text is the internal name of a class or interface, such as `java/lang/String`.
pub fn is_binary_name(text: &str) -> bool {
    /// So many pairs of neighbours are looked at together, as a vector.
    const PAIRS: usize = 16;
    #[inline(always)]
    fn has_fault(bytes: &[u8]) -> bool {
        let is_fault =
            |before, byte| (byte == b'.') | (byte == b';') | (byte == b'[') | (byte == b'/') & (before == b'/');
        bytes.iter().zip(&bytes[1..]).fold(false, |found, (&before, &byte)| found | is_fault(before, byte))
    }
    let bytes @ [first, ..] = text.as_bytes() else { return false };
    let is_faulty = match bytes.last_chunk::<{ PAIRS + 1 }>() {
        Some(last) => {
            has_fault(last) || bytes.array_windows::<{ PAIRS + 1 }>().step_by(PAIRS).any(|part| has_fault(part))
        }
        None => has_fault(bytes),
    };
    !(is_faulty || text.ends_with('/') || marks::OF_BYTE[usize::from(*first)] & (marks::NOWHERE | marks::SLASH) != 0)
}

/// Whether a `CONSTANT_Class` may hold the text: a binary name or an array's descriptor.
pub fn is_class_name(text: &str) -> bool {
    if text.starts_with('[') { is_field_descriptor(text) } else { is_binary_name(text) }
}

pub(crate) fn is_field_descriptor_with(text: &str, is_name: impl Fn(&str) -> bool) -> bool {
    split_field(text).is_some_and(|(field, rest)| rest.is_empty() && is_legal(field, is_name))
}

/// How many slots the parameters take, if the text is a method descriptor.
pub(crate) fn parameter_slots_with(text: &str, is_name: impl Fn(&str) -> bool) -> Option<usize> {
    let (mut fields, mut slots) = (Parameters { rest: text.strip_prefix('(')? }, 0);
    for field in &mut fields {
        slots += Kind::from_descriptor(field).filter(|_| is_legal(field, &is_name))?.slots();
    }
    let result = fields.rest.strip_prefix(')')?;
    (result == "V" || is_field_descriptor_with(result, &is_name)).then_some(slots)
}

/// For a field descriptor that [`split_field`] gave.
#[inline]
fn is_legal(field: &str, is_name: impl Fn(&str) -> bool) -> bool {
    let dimensions = dimensions(field);
    dimensions <= MAX_DIMENSIONS && class_name(&field[dimensions..]).is_none_or(is_name)
}

/// Splits off the field descriptor that the text starts with.
#[inline]
fn split_field(text: &str) -> Option<(&str, &str)> {
    let dimensions = dimensions(text);
    let element = &text[dimensions..];
    let length = match Storage::from_descriptor(element)? {
        Storage::Ref => memchr::memchr(b';', element.as_bytes())? + 1,
        _ => 1,
    };
    text.split_at_checked(dimensions + length)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_method_descriptor(text: &str) -> bool {
        parameter_slots_with(text, is_binary_name).is_some()
    }

    #[test]
    fn a_method_descriptor_comes_apart() {
        let descriptor = "(I[[JLa)b;[Lc;)Ld)e;";
        assert_eq!(parameters(descriptor).collect::<Vec<_>>(), ["I", "[[J", "La)b;", "[Lc;"]);
        assert_eq!(result(descriptor), "Ld)e;");
        assert_eq!(result("()V"), "V");
    }

    #[test]
    fn types_have_class_names_and_source_names() {
        assert_eq!(["La/B;", "[I", "I"].map(class_name), [Some("a/B"), Some("[I"), None]);
        assert_eq!(["[La/B;", "[[Z", "V"].map(java_type), ["a.B[]", "boolean[][]", "void"]);
    }

    #[test]
    fn a_fault_is_found_wherever_it_is_in_a_name() {
        for (length, at) in (1..70).flat_map(|length| (0..length).map(move |at| (length, at))) {
            let with = |part| "x".repeat(at) + part + &"x".repeat(length - at - 1);
            assert_eq!(is_binary_name(&with("/")), at > 0 && at + 1 < length, "{length} {at}");
            assert!([".", ";", "[", "//"].into_iter().all(|part| !is_binary_name(&with(part))), "{length} {at}");
        }
    }

    #[test]
    fn validators_refuse_what_the_grammar_does() {
        for bad in ["", "V", "[V", "L;", "La", "La.b;", "La//b;", "La/;", "II", "é", &("[".repeat(256) + "I")] {
            assert!(!is_field_descriptor(bad), "{bad}");
        }
        for bad in ["", "(", "()", "(V)V", "()VV", "I)V", "(L;)V", "(é)V"] {
            assert!(!is_method_descriptor(bad), "{bad}");
        }
        assert!(is_method_descriptor("(I[La/b;)[D") && is_class_name("[La;") && is_method_name("<init>"));
        assert!(!is_method_name("<new>") && !is_class_name("a;"));
    }
}
