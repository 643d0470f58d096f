//! Tests of translation and liveness, from the outside.

#[path = "../../../classfile/tests/support/mod.rs"]
mod support;

mod invariants;
mod random;
mod snapshots;

use cortado_classfile::{AccessFlags, ClassFile, Version};
use cortado_regcode::{Options, RegisterCode, TranslateError};
use support::assembler::Assembler;

/// A class whose only method is static and has the given body.
fn class_file(descriptor: &str, source: &str) -> Vec<u8> {
    Assembler::new(Version::JAVA_5, "Test", "java/lang/Object")
        .method(AccessFlags::STATIC, "test", descriptor, source)
        .bytes()
}

fn assemble(descriptor: &str, source: &str) -> ClassFile {
    ClassFile::parse(class_file(descriptor, source).into()).unwrap()
}

fn translate(descriptor: &str, source: &str) -> Result<RegisterCode, TranslateError> {
    let class = assemble(descriptor, source);
    RegisterCode::translate(&class, &class.methods[0], Options::default()).inspect(invariants::check)
}

#[test]
fn meaningless_code_is_an_error() {
    use TranslateError::*;
    use cortado_classfile::bytecode::DecodeError;
    for (source, error) in [
        ("nop", Decode(DecodeError::Truncated)),
        ("goto end | end:", Decode(DecodeError::Target)),
        ("pop | return", Stack),
        ("lconst_0 | dup | return", Stack),
        ("fconst_0 | istore_0 | return", Stack),
        ("iconst_0 | ireturn", Stack),
        ("again: | iconst_0 | goto again", Stack),
        ("again: | jsr again", Stack),
        ("iload 16 | return", Local(16)),
        ("ret 1", ReturnAddress),
        ("iconst_0 | lookupswitch end 2 end 1 end | end: | return", UnsortedSwitch),
    ] {
        assert_eq!(translate("()V", source), Err(error), "{source}");
    }
}

#[test]
fn subroutines_that_multiply_are_too_large() {
    let level = |n| format!("s{n}: | astore {n} | jsr s{0} | jsr s{0} | jsr s{0} | ret {n}\n", n + 1);
    let source = format!("jsr s0 | return | {} s15: | astore 15 | ret 15", (0..15).map(level).collect::<String>());
    assert_eq!(translate("()V", &source), Err(TranslateError::TooLarge));
}

#[test]
fn abandoned_subroutines_do_not_clone_their_caller() {
    let calls: String = (0..12).map(|n| format!("jsr s{n} |")).collect();
    let body = |n| format!("s{n}: | astore {n} | iload 15 | ifeq top | invokestatic Test f ()V | ret {n}\n");
    let bodies: String = (0..12).map(body).collect();
    let source = format!(
        "iload_0 | istore 15 | top: | {calls} return | {bodies} caught: | pop | goto top | .catch top caught caught"
    );
    let code = translate("(I)V", &source).unwrap();
    assert_eq!(code.insns.iter().filter(|insn| insn.can_throw()).count(), 12);
}

#[test]
fn methods_at_the_formats_limits_are_translated() {
    let locals: String =
        (1..4000).map(|n| format!("iload_0 | ifeq l{n} | iload_0 | wide istore {} | l{n}:\n", n * 16)).collect();
    let deep_stack = "iload_0 | ineg |".repeat(20_000) + &"iadd |".repeat(19_999);
    for (source, registers) in [(locals, 4000), (deep_stack, 20_001)] {
        let mut class = Assembler::new(Version::JAVA_5, "Test", "java/lang/Object");
        (class.max_locals, class.max_stack) = (u16::MAX, u16::MAX);
        let class = class.method(AccessFlags::STATIC, "test", "(I)V", &(source + "return")).parse();
        assert_eq!(
            RegisterCode::translate(&class, &class.methods[0], Options::default()).unwrap().registers,
            registers
        );
    }
}
