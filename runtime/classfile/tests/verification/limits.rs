//! Methods near the format's limits. Each must fit the verifier's budget, which grows linearly with the class.

use std::path::Path;

use cortado_classfile::{AccessFlags, Version};

use crate::reference::Reference;
use crate::support::assembler::Assembler;

#[test]
fn huge_methods_are_verified_within_the_budget() {
    let mut reference = Reference::start(Path::new(env!("CARGO_MANIFEST_DIR")));
    let repeat = |count, part: &dyn Fn(usize) -> String| (0..count).map(part).collect::<String>();
    let many_locals = repeat(4000, &|n| format!("iconst_0 | wide istore {}\n", n * 16));
    let many_joins = repeat(3500, &|n| format!("iconst_0 | ifeq l{n} | fconst_0 | wide fstore {n} | l{n}:\n"));
    let many_frames = repeat(7000, &|n| format!("goto l{n} | l{n}: | .frame I / | iconst_0 | wide istore 65000\n"));
    let many_handlers = repeat(8000, &|n| format!("l{n}: | iconst_0 | istore_1 | .catch l{n} end end\n"));
    let deep_stack = repeat(30_000, &|_| "iconst_0\n".into()) + &repeat(30_000, &|_| "swap\n".into());
    for (version, source) in [
        (Version::JAVA_5, many_locals + &many_joins + "return"),
        (Version::JAVA_8, many_frames + "return"),
        (Version::JAVA_8, many_handlers + "return | end: | .frame / java/lang/Throwable | athrow"),
        (Version::JAVA_8, deep_stack + "return"),
    ] {
        let mut class = Assembler::new(version, "Test", "java/lang/Object");
        (class.max_locals, class.max_stack) = (u16::MAX, u16::MAX);
        let verdict = reference.ours(&class.method(AccessFlags::STATIC, "f", "(I)V", &source).bytes());
        assert_eq!(verdict.outcome, "accepted", "{}", verdict.message);
    }
}
