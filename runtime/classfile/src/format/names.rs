//! Checks names and descriptors by the rules of the class file's version (JVMS 4.2, 4.3).
//!
//! Before Java 5, names had to be identifiers of the Java language.

use hashbrown::HashMap;
use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::Checked;
use crate::error::require;
use crate::{Version, descriptor};

/// Text longer than this is checked once, however many entries share it.
const LONG_TEXT: usize = 24;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Role {
    Class,
    Field,
    Method,
    FieldDescriptor,
    MethodDescriptor,
}

pub(super) struct Names {
    major: u16,
    /// What [`Names::measure`] gave for long texts, by their address in the pool.
    long_texts: HashMap<(Role, usize), usize>,
}

impl Names {
    pub fn new(major: u16, pool_size: usize) -> Self {
        Self { major, long_texts: HashMap::with_capacity(pool_size / 4) }
    }

    pub fn check(&mut self, role: Role, text: &str) -> Checked {
        self.measure(role, text).map(drop)
    }

    pub fn field(&mut self, name: &str, descriptor: &str) -> Checked {
        self.check(Role::Field, name)?;
        self.check(Role::FieldDescriptor, descriptor)
    }

    /// Gives the number of slots that the parameters take.
    pub fn method(&mut self, name: &str, descriptor: &str) -> Checked<usize> {
        self.check(Role::Method, name)?;
        let legal = match name {
            "<clinit>" if self.major >= Version::JAVA_7 => descriptor == "()V",
            "<clinit>" | "<init>" => descriptor.ends_with('V'),
            _ => true,
        };
        require!(legal, "Method \"{name}\" has illegal signature \"{descriptor}\"");
        self.measure(Role::MethodDescriptor, descriptor)
    }

    /// Checks a text, and gives the number of slots that it has parameters for.
    fn measure(&mut self, role: Role, text: &str) -> Checked<usize> {
        let key = (text.len() > LONG_TEXT).then_some((role, text.as_ptr().addr()));
        if let Some(&slots) = key.and_then(|key| self.long_texts.get(&key)) {
            return Ok(slots);
        }
        let old = self.major < Version::JAVA_5;
        let is_class = if old { is_qualified_identifier } else { descriptor::is_binary_name };
        let mut slots = 0;
        let (legal, what) = match role {
            Role::Class if text.starts_with('[') => {
                (descriptor::is_field_descriptor_with(text, is_class), "class name")
            }
            Role::Class => (is_class(text), "class name"),
            Role::Field if old => (is_identifier(text), "field name"),
            Role::Field => (descriptor::is_unqualified_name(text), "field name"),
            Role::Method if old && !text.starts_with('<') => (is_identifier(text), "method name"),
            Role::Method => (descriptor::is_method_name(text), "method name"),
            Role::FieldDescriptor => (descriptor::is_field_descriptor_with(text, is_class), "field signature"),
            Role::MethodDescriptor => {
                let counted = descriptor::parameter_slots_with(text, is_class);
                slots = counted.unwrap_or(0);
                (counted.is_some(), "method signature")
            }
        };
        require!(legal, "Illegal {what} \"{text}\"");
        if let Some(key) = key {
            self.long_texts.insert(key, slots);
        }
        Ok(slots)
    }
}

fn is_identifier(text: &str) -> bool {
    !text.contains('/') && is_qualified_identifier(text)
}

/// The reference treats a single `/` as a letter, so a part may be empty at either end or start with a digit.
fn is_qualified_identifier(text: &str) -> bool {
    let mut characters = text.chars();
    characters.next().is_some_and(starts_identifier) && characters.all(continues_identifier) && !text.contains("//")
}

fn starts_identifier(character: char) -> bool {
    use GeneralCategory::*;
    if character.is_ascii() {
        return character.is_ascii_alphabetic() || matches!(character, '$' | '_' | '/');
    }
    character.general_category_group() == GeneralCategoryGroup::Letter
        || matches!(character.general_category(), LetterNumber | CurrencySymbol | ConnectorPunctuation)
}

fn continues_identifier(character: char) -> bool {
    use GeneralCategory::*;
    starts_identifier(character)
        || matches!(character, '\0' | '0'..='9' | '\u{80}'..='\u{9F}')
        || matches!(character.general_category(), DecimalNumber | SpacingMark | NonspacingMark | Format)
}
