//! Takes any bytes through what the VM does with a class file: parsing, every accessor, the format checks, the
//! verifier and, if those accept it, translation. None may panic, and translation must accept what has been verified.

#![no_main]

use std::hint::black_box;

use cortado_classfile::{ClassFile, Hierarchy, Release, Version, bytecode, verify};
use cortado_regcode::{Liveness, Options, RegisterCode};

/// A world in which every class exists, has the same class file, and extends a class with a shorter name.
struct World<'a>(&'a ClassFile);

impl Hierarchy for World<'_> {
    type Class = String;
    type Error = ();

    fn current(&self) -> String {
        self.0.name().into()
    }

    fn load(&mut self, name: &str) -> Result<String, ()> {
        Ok(name.into())
    }

    fn superclass(&self, class: &String) -> Option<String> {
        const ROOT: &str = "java/lang/Object";
        match class.as_str() {
            ROOT => None,
            name if name.ends_with("Exception") || name.ends_with("Error") => Some("java/lang/Throwable".into()),
            name => Some(name.rsplit_once('$').map_or(ROOT, |(outer, _)| outer).into()),
        }
    }

    fn class_file<'a>(&'a self, _: &'a String) -> &'a ClassFile {
        self.0
    }

    fn is_in_current_package(&self, class: &String) -> bool {
        !class.starts_with("java/")
    }
}

fn read_everything(class: &ClassFile) {
    black_box((class.pool.iter().count(), class.interface_names().count(), class.source_file(), class.signature()));
    black_box((class.nest_host(), class.nest_members(), class.permitted_subclasses(), class.enclosing_method()));
    black_box((class.inner_classes().count(), class.record_components(), class.bootstrap_method(0)));
    for member in class.fields.iter().chain(&class.methods) {
        black_box((class.constant_value(member), class.exceptions(member), class.method_parameters(member)));
        black_box(class.annotation_types(member).count());
        if let Some(code) = class.code(member) {
            black_box((code.exception_table().count(), code.local_variables().count(), code.line_number(1)));
            black_box(bytecode::instructions(code.bytecode).count());
        }
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(class) = ClassFile::parse(bytes.to_vec().into()) else { return };
    read_everything(&class);
    let release = Release { major: Version::LATEST, preview: true };
    if class.check_format(release).is_err() || verify(&class, &mut World(&class)).is_err() {
        return;
    }
    for method in class.methods.iter().filter(|method| class.code(method).is_some()) {
        let code = RegisterCode::translate(&class, method, Options { approximate_math: true });
        black_box(Liveness::compute(&code.expect("verified code translates")));
    }
});
