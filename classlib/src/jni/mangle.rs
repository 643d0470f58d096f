//! The names of the C functions that implement native methods (JNI specification, "Resolving Native Method Names").

use std::fmt::Write;

use cortado_classfile::text;

/// The name without the parameter types, and then the one with them.
pub(super) fn names(class: &str, method: &str, descriptor: &str) -> [String; 2] {
    let short = format!("Java_{}_{}", escape(class), escape(method));
    let parameters = descriptor[1..].split(')').next().unwrap_or_default();
    let long = format!("{short}__{}", escape(parameters));
    [short, long]
}

fn escape(name: &str) -> String {
    let mut escaped = String::with_capacity(name.len());
    for unit in text::to_utf16(name) {
        match u8::try_from(unit) {
            Ok(b'/') => escaped.push('_'),
            Ok(b'_') => escaped.push_str("_1"),
            Ok(b';') => escaped.push_str("_2"),
            Ok(b'[') => escaped.push_str("_3"),
            Ok(byte) if byte.is_ascii_alphanumeric() => escaped.push(byte.into()),
            _ => _ = write!(escaped, "_0{unit:04x}"),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_escape_is_applied() {
        let [short, long] = super::names("p/A$B", "größe_of", "([ILjava/lang/String;)V");
        assert_eq!(short, "Java_p_A_00024B_gr_000f6_000dfe_1of");
        assert_eq!(long, format!("{short}___3ILjava_lang_String_2"));
    }
}
