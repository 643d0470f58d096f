//! The code that translation gives. `cargo insta review` refreshes the snapshots.

use std::fmt::Write;

use cortado_regcode::{InsnIndex, Linker, Liveness, Options, RegisterCode};
use insta::assert_snapshot;

use crate::{invariants, support, translate};

#[test]
fn compiled_java() {
    let class = &support::compile("translation/Samples.java")[0];
    let mut text = String::new();
    for method in &class.methods {
        let code = RegisterCode::translate(class, method, Options::default()).unwrap();
        invariants::check(&code);
        writeln!(text, "{}{code}", class.member_name(method)).unwrap();
    }
    assert_snapshot!(text);
}

#[test]
fn subroutines_are_cloned() {
    let source = "jsr outer | jsr outer | iload_0 | ireturn
        outer: | astore_1 | jsr inner | iinc 0 1 | ret 1
        inner: | astore_2 | try: | iload_0 | iload_0 | idiv | istore_0 | ret 2
        catch: | pop | ret 2 | .catch try catch catch";
    assert_snapshot!(translate("(I)I", source).unwrap());
}

#[test]
fn a_loop_entered_at_its_end_keeps_its_order() {
    let source =
        "iconst_1 | goto test | nop | body: | iconst_2 | imul | iinc 0 -1 | test: | iload_0 | ifgt body | ireturn";
    assert_snapshot!(translate("(I)I", source).unwrap());
}

#[test]
fn results_are_narrowed() {
    let narrowed =
        ["(I)Z", "(I)B", "(I)C", "(I)S"].map(|descriptor| translate(descriptor, "iload_0 | ireturn").unwrap());
    assert_eq!(
        narrowed.map(|code| code.insns[0].to_string()),
        ["r1:I = IAnd r0, 1", "r1:I = I2B r0", "r1:I = I2C r0", "r1:I = I2S r0"]
    );
    assert_eq!(translate("(I)S", "iload_0 | i2b | ireturn").unwrap().insns.len(), 2);
    assert_eq!(translate("(I)C", "iload_0 | i2b | ireturn").unwrap().insns.len(), 3);
}

#[test]
fn synthetic_bodies() {
    let operation = |name, descriptor, approximate_math| {
        RegisterCode::of_operation("java/lang/Math", name, descriptor, Options { approximate_math })
    };
    assert_eq!(operation("sin", "(D)D", false), None);
    assert_eq!(operation("abs", "(I)J", true), None);
    assert_eq!(operation("abs", "(S)I", true), None);
    let bodies = [
        operation("sin", "(D)D", true).unwrap(),
        operation("min", "(JJ)J", false).unwrap(),
        RegisterCode::linker(Linker::InvokeBasic, "(JF)D"),
        RegisterCode::linker(Linker::ToStatic, "(ILjava/lang/invoke/MemberName;)V"),
    ];
    bodies.iter().for_each(invariants::check);
    assert_snapshot!(bodies.map(|body| body.to_string()).join("\n"));
}

#[test]
fn a_call_keeps_alive_only_what_follows_it_and_its_handlers_need() {
    let source = "try: | aload_0 | invokestatic Test f (LA;)LA; | astore_0 | end: | aload_2 | pop | aload_0 | areturn
        catch: | pop | aload_1 | areturn | .catch try end catch";
    let code = translate("(LA;LA;LA;)LA;", source).unwrap();
    let liveness = Liveness::compute(&code);
    let names = |live: Vec<cortado_regcode::TypedReg>| live.iter().map(ToString::to_string).collect::<Vec<_>>();
    assert_eq!(names(liveness.before(&code, InsnIndex(0))), ["r0:L", "r1:L"]);
    assert_eq!(names(liveness.across(&code, InsnIndex(0))), ["r1:L"]);
}
