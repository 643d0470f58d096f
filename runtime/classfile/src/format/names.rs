//! Checks names and descriptors by the rules of the class file's version (JVMS 4.2, 4.3).
//!
//! Before Java 5, names had to be identifiers of the Java language.

use unicode_properties::{GeneralCategory, GeneralCategoryGroup, UnicodeGeneralCategory};

use super::Checked;
use crate::error::require;
use crate::{ConstantPool, PoolIndex, Version, descriptor};

#[derive(Clone, Copy)]
pub(super) enum Role {
    Class,
    Field,
    Method,
    FieldDescriptor,
    MethodDescriptor,
}

/// What is known of a text, which is checked once for each role however many entries share it.
#[derive(Clone, Copy, Default)]
struct Findings {
    /// A bit for each role that it suits.
    roles: u16,
    /// As a method's descriptor, up to a limit that no method reaches.
    parameter_slots: u16,
}

pub(super) struct Names<'a> {
    major: u16,
    pool: &'a ConstantPool,
    /// By pool index.
    findings: Vec<Findings>,
}

impl<'a> Names<'a> {
    pub fn new(major: u16, pool: &'a ConstantPool) -> Self {
        Self { major, pool, findings: vec![Findings::default(); pool.len()] }
    }

    /// The index must be that of a text.
    #[inline]
    pub fn check(&mut self, role: Role, text: PoolIndex) -> Checked {
        if self.findings[text.index()].roles & 1 << role as u16 == 0 { self.examine(role, text) } else { Ok(()) }
    }

    pub fn field(&mut self, name: PoolIndex, descriptor: PoolIndex) -> Checked {
        self.check(Role::Field, name)?;
        self.check(Role::FieldDescriptor, descriptor)
    }

    /// Gives the number of slots that the parameters take.
    pub fn method(&mut self, name: PoolIndex, descriptor: PoolIndex) -> Checked<usize> {
        self.check(Role::Method, name)?;
        let (name, types) = (self.pool.text(name), self.pool.text(descriptor));
        let legal = match name {
            "<clinit>" if self.major >= Version::JAVA_7 => types == "()V",
            "<clinit>" | "<init>" => types.ends_with('V'),
            _ => true,
        };
        require!(legal, "Method \"{name}\" has illegal signature \"{types}\"");
        self.check(Role::MethodDescriptor, descriptor)?;
        Ok(self.findings[descriptor.index()].parameter_slots.into())
    }

    fn examine(&mut self, role: Role, index: PoolIndex) -> Checked {
        let (text, findings) = (self.pool.text(index), &mut self.findings[index.index()]);
        let old = self.major < Version::JAVA_5;
        let is_class = |name: &str| if old { is_qualified_identifier(name) } else { descriptor::is_binary_name(name) };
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
                findings.parameter_slots = counted.unwrap_or(0).try_into().unwrap_or(u16::MAX);
                (counted.is_some(), "method signature")
            }
        };
        require!(legal, "Illegal {what} \"{text}\"");
        findings.roles |= 1 << role as u16;
        Ok(())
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
