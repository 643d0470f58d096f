//! Tests of the parser, the accessors and the disassembler on what `javac` writes.

mod support;

use cortado_classfile::{AccessFlags, AnnotationSort, ClassFile, Constant, Member, PoolIndex, Release, bytecode, text};

fn member<'a>(class: &'a ClassFile, name: &str) -> &'a Member {
    class.fields.iter().chain(&class.methods).find(|member| class.member_name(member) == name).unwrap()
}

fn names(class: &ClassFile, indices: Vec<PoolIndex>) -> Vec<&str> {
    indices.into_iter().map(|index| class.pool.class_name(index).unwrap()).collect()
}

#[test]
fn accessors_give_what_the_source_says() {
    let classes = support::compile("Corpus.java");
    let class = |name: &str| classes.iter().find(|class| class.name() == name).unwrap();
    let [corpus, circle, local, note, shape] =
        ["Corpus", "Corpus$Circle", "Corpus$1Local", "Corpus$Note", "Corpus$Shape"].map(class);

    assert_eq!((corpus.version.major, corpus.access), (61, AccessFlags::PUBLIC | AccessFlags::SUPER));
    assert_eq!((corpus.super_name(), corpus.source_file()), (Some("java/lang/Object"), Some("Corpus.java")));
    assert_eq!(corpus.interface_names().collect::<Vec<_>>(), ["java/io/Serializable"]);
    assert!(corpus.signature().unwrap().starts_with("<T::Ljava/lang/Comparable<TT;>;>"));

    let constant = |name| corpus.pool.get(corpus.constant_value(member(corpus, name))?);
    assert_eq!((constant("LIMIT"), constant("notStatic")), (Some(Constant::Long(1 << 40)), None));
    let Some(Constant::String(string)) = constant("TEXT") else { panic!("TEXT is not a string") };
    assert_eq!(text::to_utf16(string).collect::<Vec<_>>(), [99, 97, 102, 0xE9, 32, 0, 32, 0xD800]);

    let describe = member(corpus, "describe");
    assert_eq!(corpus.annotation_types(describe).collect::<Vec<_>>(), ["LCorpus$Note;", "Ljava/lang/Deprecated;"]);
    assert_eq!(names(corpus, corpus.exceptions(describe)), ["java/io/IOException"]);
    let parameter = corpus.method_parameters(describe).unwrap()[0];
    assert_eq!((corpus.pool.utf8(parameter.name.unwrap()), parameter.access), (Some("value"), AccessFlags::FINAL));
    assert!(corpus.member_attributes(describe).annotations(AnnotationSort::Parameter).is_some());
    assert_eq!(note.member_attributes(member(note, "weight")).annotations(AnnotationSort::Default).unwrap()[0], b'I');
    let variables = corpus.code(describe).unwrap().local_variables().map(|variable| (variable.slot, variable.name));
    assert_eq!(variables.collect::<Vec<_>>(), [(0, "this"), (1, "value"), (2, "count")]);
    assert_eq!(corpus.bootstrap_method(0).unwrap().arguments.len(), 3);
    assert_eq!(corpus.bootstrap_method(2), None);

    assert_eq!(circle.pool.class_name(circle.nest_host().unwrap()), Some("Corpus"));
    assert_eq!(corpus.nest_members().len(), 5);
    assert_eq!(names(shape, shape.permitted_subclasses().unwrap()), ["Corpus$Circle", "Corpus$Square"]);
    let labels = circle.record_components().unwrap()[1];
    assert_eq!((labels.name, labels.attributes.signature()), ("labels", Some("Ljava/util/List<Ljava/lang/String;>;")));
    assert!(corpus.record_components().is_none() && corpus.permitted_subclasses().is_none());
    assert_eq!(local.enclosing_method().unwrap().method.unwrap().0, "describe");
    let entry = local.inner_classes().find(|entry| entry.inner == local.this_class).unwrap();
    assert_eq!((entry.outer, entry.simple_name), (None, Some("Local")));

    let numbers = class("Numbers");
    let code = numbers.code(member(numbers, "mix")).unwrap();
    let first_line = code.line_number(0).unwrap();
    let list = |instruction: bytecode::Instruction<'_>| {
        format!(
            "{:>4}  line +{:<3} {instruction}\n",
            instruction.offset,
            code.line_number(instruction.offset).unwrap() - first_line
        )
    };
    insta::assert_snapshot!(bytecode::instructions(code.bytecode).map(Result::unwrap).map(list).collect::<String>());
}

#[test]
fn an_abridged_class_lacks_only_its_code() {
    for bytes in support::class_files("Corpus.java") {
        let whole = ClassFile::parse(bytes.clone().into()).unwrap();
        let abridged = whole.abridged();
        let describe = |class: &ClassFile| {
            let members = class.fields.iter().chain(&class.methods).map(|member| class.member_attributes(member));
            let attributes = members.chain([class.attributes()]).flat_map(|attributes| attributes.iter());
            let attributes: Vec<_> = attributes.filter(|attribute| attribute.name != Some("Code")).collect();
            format!("{attributes:?} {:?} {:?}", class.interfaces().collect::<Vec<_>>(), class.bootstrap_method(1))
        };
        assert_eq!(describe(&abridged), describe(&whole));
        for (method, original) in abridged.methods.iter().zip(&whole.methods) {
            assert!(abridged.code(method).is_none());
            let found = abridged.code_in(method, || &bytes).map(|code| (code.bytecode, code.line_number(0)));
            assert_eq!(found, whole.code(original).map(|code| (code.bytecode, code.line_number(0))));
        }
    }
}

#[test]
fn a_class_cut_short_anywhere_is_called_truncated() {
    let whole = bytes::Bytes::from(support::class_files("Corpus.java").into_iter().max_by_key(Vec::len).unwrap());
    for length in 0..whole.len() {
        assert_eq!(ClassFile::parse(whole.slice(..length)).unwrap_err().to_string(), "Truncated class file");
    }
}

#[test]
fn object_has_no_interfaces() {
    let mut bytes = support::assembler::Assembler::new(61, "java/lang/Object", "Other").bytes();
    let superclass = bytes.len() - 10;
    bytes.splice(superclass..superclass + 4, [0, 0, 0, 1, 0, 4]);
    let error = ClassFile::parse_checked(bytes.into(), Release { major: 61, preview: false }).unwrap_err();
    assert_eq!(error.to_string(), "java.lang.Object cannot implement an interface");
}

#[test]
fn a_release_accepts_only_its_own_previews() {
    let supported = |major: u16, minor: u16, preview| {
        let mut bytes = support::assembler::Assembler::new(major, "Test", "java/lang/Object").bytes();
        bytes[4..6].copy_from_slice(&minor.to_be_bytes());
        let parsed = ClassFile::parse_checked(bytes.into(), Release { major: 65, preview });
        parsed.inspect_err(|error| assert!(error.is_unsupported_version())).is_ok()
    };
    assert!(
        supported(45, 3, false) && supported(55, 7, false) && supported(65, 0, false) && supported(65, u16::MAX, true)
    );
    assert!(!supported(44, 0, true) && !supported(56, 7, true) && !supported(66, 0, true));
    assert!(!supported(65, u16::MAX, false) && !supported(64, u16::MAX, true));
}
