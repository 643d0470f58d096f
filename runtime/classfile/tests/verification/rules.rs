//! One case for each rule that random damage seldom meets. The reference must agree with every expectation.

use std::path::Path;

use cortado_classfile::{AccessFlags, Version};

use crate::reference::Reference;
use crate::support::assembler::Assembler;

const OLD: u16 = Version::JAVA_5;
const EITHER: u16 = Version::JAVA_6;
const NEW: u16 = Version::JAVA_8;

/// A valid class with nested subroutines, one of which is left by an exception.
pub fn subroutines() -> Assembler {
    let source = "try: | iload_1 | ifeq other | lconst_1 | lstore_2 | jsr outer | lload_2 | lreturn
        other: | aload_0 | astore_2 | jsr outer | aload_2 | invokevirtual java/lang/Object hashCode ()I | i2l | lreturn
        catch: | astore_2 | jsr outer | aload_2 | athrow
        outer: | astore 4 | guarded: | iload_1 | iload_1 | idiv | istore 6 | jsr inner | done: | ret 4
        inner: | astore 5 | iinc 1 1 | new java/lang/Object | dup | invokespecial java/lang/Object <init> ()V | astore 7 | ret 5
        .catch try catch catch | .catch guarded done catch java/lang/ArithmeticException";
    Assembler::new(Version::JAVA_1, "Subroutines", "java/lang/Object").method(
        AccessFlags::PUBLIC,
        "run",
        "(I)J",
        source,
    )
}

/// Each case is a version, a method of a subclass of `FilterInputStream`, its code, and a part of the error or "".
const CASES: &[(u16, &str, &str, &str)] = &[
    (NEW, "f()V", "fconst_0 | ineg | return", "expected int, found float (in Test.f()V at offset 1)"),
    (NEW, "f(J)V", "iconst_0 | istore_2 | lload_1 | return", "in local variable 1: expected long"),
    (NEW, "f()V", "lconst_0 | pop | return", "expected a whole value"),
    (NEW, "f()V", "nop", "falls through code end"),
    (NEW, "f()V", "return | return", "Expecting a stack map frame"),
    (OLD, "f()V", "return | pop", ""),
    (NEW, "f()V", "goto end | end: | return", "Expecting a stack map frame at offset 3"),
    (EITHER, "f()V", "goto end | end: | return", ""),
    (NEW, "f()V", "goto end | end: | .frame I / | return", "expected int, found Test"),
    (NEW, "f()V", "goto end | end: | .frame new@end / | return", "expects a new instruction"),
    (OLD, "f()V", "try: | return | end: | .catch try end try", "handler at the start"),
    (EITHER, "f()V", "goto end | end: | .frame top top top top top top top top J J J J J / | return", ""),
    // Assignability, and the classes that it needs.
    (NEW, "f(LAbsent;)Ljava/lang/Object;", "aload_1 | areturn", ""),
    (NEW, "f(LAbsent;)Ljava/lang/Runnable;", "aload_1 | areturn", ""),
    (NEW, "f(LAbsent;)Ljava/lang/Number;", "aload_1 | areturn", "Absent"),
    (NEW, "f([I)Ljava/lang/Cloneable;", "aload_1 | areturn", ""),
    (NEW, "f([I)Ljava/lang/Runnable;", "aload_1 | areturn", "expected java.lang.Runnable, found int[]"),
    (OLD, "f([I)Ljava/lang/Runnable;", "aload_1 | areturn", ""),
    (OLD, "f([[I)Ljava/lang/Runnable;", "aload_1 | areturn", "found int[][]"),
    (NEW, "f([[I)[Ljava/io/Serializable;", "aload_1 | areturn", ""),
    (NEW, "f([I)[Ljava/lang/Object;", "aload_1 | areturn", "found int[]"),
    (OLD, "f([I)[Ljava/lang/Object;", "aload_1 | areturn", "found int[]"),
    (NEW, "f([Z)[B", "aload_1 | areturn", "expected byte[], found boolean[]"),
    (OLD, "f([Z)[B", "aload_1 | areturn", "expected byte[], found boolean[]"),
    (
        OLD,
        "f(Ljava/lang/Long;Ljava/lang/Byte;)Ljava/lang/Number;",
        "aload_1 | dup | ifnull end | pop | aload_2 | end: | areturn",
        "",
    ),
    (
        OLD,
        "f(Ljava/lang/Long;Ljava/lang/Byte;)Ljava/lang/Long;",
        "aload_1 | dup | ifnull end | pop | aload_2 | end: | areturn",
        "found java.lang.Number",
    ),
    // Protected members.
    (NEW, "f(LTest;)V", "aload_1 | getfield java/io/FilterInputStream in Ljava/io/InputStream; | return", ""),
    (
        NEW,
        "f(Ljava/io/DataInputStream;)V",
        "aload_1 | getfield java/io/FilterInputStream in Ljava/io/InputStream; | return",
        "protected member in",
    ),
    (
        OLD,
        "f(Ljava/io/DataInputStream;)V",
        "aload_1 | getfield java/io/FilterInputStream in Ljava/io/InputStream; | return",
        "protected member in",
    ),
    (NEW, "f([I)V", "aload_1 | invokevirtual java/lang/Object clone ()Ljava/lang/Object; | return", ""),
    (NEW, "f([I)V", "aload_1 | invokevirtual java/lang/Object finalize ()V | return", "protected member finalize"),
    (OLD, "f([I)V", "aload_1 | invokevirtual java/lang/Object finalize ()V | return", "protected member finalize"),
    (
        NEW,
        "f()V",
        "new java/io/FilterInputStream | aconst_null | invokespecial java/io/FilterInputStream <init> (Ljava/io/InputStream;)V | return",
        "protected member <init>",
    ),
    (
        OLD,
        "f()V",
        "new java/io/FilterInputStream | aconst_null | invokespecial java/io/FilterInputStream <init> (Ljava/io/InputStream;)V | return",
        "protected member <init>",
    ),
    (NEW, "f()V", "aload_0 | invokespecial java/lang/String length ()I | return", "no superclass"),
    // Uninitialised objects.
    (NEW, "<init>()V", "return", "must call super()"),
    (OLD, "<init>()V", "return", "must call super()"),
    (NEW, "<init>()V", "aload_0 | invokespecial java/lang/Object <init> ()V | return", "not its class or superclass"),
    (
        NEW,
        "<init>()V",
        "aload_0 | iconst_0 | putfield Test own I | aload_0 | invokespecial Test <init> ()V | return",
        "",
    ),
    (
        OLD,
        "<init>()V",
        "aload_0 | iconst_0 | putfield Test own I | aload_0 | invokespecial Test <init> ()V | return",
        "",
    ),
    (NEW, "<init>()V", "aload_0 | iconst_0 | putfield Test other I | aconst_null | athrow", "found uninitialized this"),
    (NEW, "<init>()V", "goto end | end: | .frame / | return", "forgets that this is uninitialized"),
    (
        NEW,
        "<init>()V",
        "try: | aload_0 | invokespecial Test <init> ()V | end: | return | catch: | .frame this / java/lang/Throwable | athrow | .catch try end catch",
        "expected uninitialized this",
    ),
    (
        OLD,
        "<init>()V",
        "try: | aload_0 | invokespecial Test <init> ()V | end: | return | catch: | athrow | .catch try end catch",
        "",
    ),
    (
        OLD,
        "<init>()V",
        "try: | aload_0 | invokespecial Test <init> ()V | end: | return | catch: | return | .catch try end catch",
        "must call super()",
    ),
    (NEW, "f()V", "new Test | invokespecial java/lang/Object <init> ()V | return", "Bad type for constructor"),
    (
        NEW,
        "f()V",
        "new Test | dup | invokespecial Test <init> ()V | invokespecial Test <init> ()V | return",
        "expected an uninitialized object",
    ),
    (NEW, "f()V", "new Test | monitorenter | return", ""),
    (OLD, "f()V", "new Test | monitorenter | return", "expected an initialized object"),
    (NEW, "f()V", "made: | new Test | again: | .frame / new@made | nop | goto again", ""),
    (OLD, "f()V", "new Test | again: | goto again", ""),
    (NEW, "<init>()V", "aload_0 | goto end | end: | .frame / this | aconst_null | athrow", "forgets that this"),
    // Subroutines.
    (NEW, "f()V", "jsr sub | sub: | return", "jsr and ret are not allowed"),
    (EITHER, "f()V", "jsr sub | return | sub: | astore_1 | ret 1", ""),
    (OLD, "f()V", "sub: | jsr next | next: | astore_1 | jsr next", "Recursive call"),
    (OLD, "f()V", "jsr sub | return | sub: | astore_1 | aload_1 | return", "found a return address"),
    (OLD, "f()V", "jsr sub | ret 1 | sub: | astore_1 | ret 1", "Multiple returns"),
    (OLD, "f(J)J", "jsr sub | lload_1 | lreturn | sub: | astore_2 | ret 2", "expected long"),
    (
        OLD,
        "f()V",
        "new Test | jsr sub | invokespecial Test <init> ()V | return | sub: | astore_1 | ret 1",
        "found an unusable value",
    ),
    // Format.
    (OLD, "a-b()V", "return", ""),
    (Version::JAVA_1_4, "a-b()V", "return", "Illegal method name"),
    (Version::JAVA_1_4, "é€()V", "return", ""),
    (Version::JAVA_1_4, "a×b()V", "return", "Illegal method name"),
    (NEW, "<init>()I", "aconst_null | athrow", "illegal signature"),
    (NEW, "<clinit>()V", "return", "illegal modifiers"),
    (OLD, "<clinit>(I)V", "iload_0 | pop | return", ""),
    (NEW, "f(JJJJJJJJ)V", "return", "Arguments can't fit into locals"),
    (Version::LATEST + 1, "f()V", "return", "Unsupported class file version"),
];

#[test]
fn each_rule_is_enforced_as_the_reference_does() {
    let mut reference = Reference::start(Path::new(env!("CARGO_MANIFEST_DIR")));
    let mut failures = Vec::new();
    for &(version, method, source, error) in CASES {
        let (name, descriptor) = method.split_at(method.find('(').unwrap());
        let class =
            Assembler::new(version, "Test", "java/io/FilterInputStream").field(AccessFlags::PRIVATE, "own", "I");
        let bytes = class.method(AccessFlags::PUBLIC, name, descriptor, source).bytes();
        let (ours, theirs) = (reference.ours(&bytes), reference.theirs(&bytes).unwrap());
        if ours.outcome != theirs.outcome
            || !ours.message.contains(error)
            || ours.message.is_empty() != error.is_empty()
        {
            failures.push(format!("{version} {method} {source}\n  {ours:?}\n  {theirs:?}"));
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert_eq!(reference.ours(&subroutines().bytes()).outcome, "accepted");
}
