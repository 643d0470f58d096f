//! Judges class files twice: with this crate, and with the reference JDK running `Oracle.java`.

use std::collections::HashMap;
use std::io::{Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::rc::Rc;

use cortado_classfile::{ClassFile, FormatError, Hierarchy, Release, VerifyFailure, verify};

#[derive(Debug)]
pub struct Verdict {
    /// `accepted`, or the simple name of an error's class.
    pub outcome: String,
    pub message: String,
    /// The classes that the loader was asked for.
    pub loaded: Vec<String>,
}

pub struct Reference {
    process: Child,
    classes: HashMap<String, Option<Rc<ClassFile>>>,
    release: Release,
}

impl Reference {
    /// The classes in `folder` are there for the judged ones to refer to.
    pub fn start(folder: &Path) -> Self {
        let process = Command::new("java")
            .args(["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"])
            .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/verification/Oracle.java"))
            .arg(folder)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .expect("the tests need a JDK on the path");
        let mut reference = Self { process, classes: HashMap::new(), release: Release { major: 0, preview: false } };
        reference.release.major = reference.read("java/lang/Object").unwrap().version.major;
        reference
    }

    /// A request is a letter and a body, and an answer is a body. Each body follows its length.
    fn ask(&mut self, request: u8, body: &[u8]) -> Vec<u8> {
        let message = [&[request][..], &(body.len() as u32).to_be_bytes(), body].concat();
        self.process.stdin.as_mut().unwrap().write_all(&message).unwrap();
        let (answers, mut length) = (self.process.stdout.as_mut().unwrap(), [0; 4]);
        answers.read_exact(&mut length).unwrap();
        let mut answer = vec![0; u32::from_be_bytes(length) as usize];
        answers.read_exact(&mut answer).unwrap();
        answer
    }

    fn read(&mut self, name: &str) -> Option<Rc<ClassFile>> {
        if !self.classes.contains_key(name) {
            let class = ClassFile::parse(self.ask(b'R', name.as_bytes()).into()).ok();
            self.classes.insert(name.into(), class.filter(|class| class.name() == name).map(Rc::new));
        }
        self.classes[name].clone()
    }

    /// The reference's verdict, unless that is about the class's place among others, which is the VM's business.
    pub fn theirs(&mut self, bytes: &[u8]) -> Option<Verdict> {
        let answer = String::from_utf8(self.ask(b'J', bytes)).unwrap();
        let [stage, outcome, loaded, message] = answer.splitn(4, '\0').collect::<Vec<_>>()[..] else { return None };
        let comparable = match outcome {
            _ if stage == "supertypes" => false,
            "accepted" | "VerifyError" | "ClassFormatError" | "UnsupportedClassVersionError" => true,
            "NoClassDefFoundError" => stage == "link" || message.contains("ACC_MODULE"),
            _ => false,
        };
        let loaded = loaded.split(';').map(String::from).collect();
        comparable.then(|| Verdict { outcome: outcome.into(), message: message.into(), loaded })
    }

    pub fn ours(&mut self, bytes: &[u8]) -> Verdict {
        let mut loaded = Vec::new();
        let (outcome, message) = match self.define_and_link(bytes, &mut loaded) {
            Ok(()) => ("accepted", String::new()),
            Err(VerifyFailure::Invalid(error)) => ("VerifyError", error.to_string()),
            Err(VerifyFailure::Malformed(error)) => (exception(&error), error.to_string()),
            Err(VerifyFailure::Hierarchy(missing)) => ("NoClassDefFoundError", missing),
        };
        Verdict { outcome: outcome.into(), message, loaded }
    }

    fn define_and_link(&mut self, bytes: &[u8], loaded: &mut Vec<String>) -> Result<(), VerifyFailure<String>> {
        let class = ClassFile::parse_checked(bytes.to_vec().into(), self.release).map_err(VerifyFailure::Malformed)?;
        let class = Rc::new(class);
        let mut loader = Loader { reference: self, current: class.clone(), is_defined: false, loaded };
        loader.define_supertypes(&class).map_err(VerifyFailure::Hierarchy)?;
        loader.is_defined = true;
        verify(&class, &mut loader)
    }
}

impl Drop for Reference {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}

fn exception(error: &FormatError) -> &'static str {
    match error {
        _ if error.is_unsupported_version() => "UnsupportedClassVersionError",
        _ if error.is_module() => "NoClassDefFoundError",
        _ => "ClassFormatError",
    }
}

struct Loader<'a> {
    reference: &'a mut Reference,
    current: Rc<ClassFile>,
    is_defined: bool,
    loaded: &'a mut Vec<String>,
}

impl Loader<'_> {
    fn define_supertypes(&mut self, class: &ClassFile) -> Result<(), String> {
        class.super_name().into_iter().chain(class.interface_names()).try_for_each(|name| self.define(name))
    }

    fn define(&mut self, name: &str) -> Result<(), String> {
        if name == self.current.name() {
            return if self.is_defined { Ok(()) } else { Err(format!("{name} is its own supertype")) };
        }
        let class = self.reference.read(name).ok_or(name)?;
        self.define_supertypes(&class)
    }
}

impl Hierarchy for Loader<'_> {
    type Class = String;
    type Error = String;

    fn current(&self) -> String {
        self.current.name().into()
    }

    fn load(&mut self, name: &str) -> Result<String, String> {
        self.loaded.push(name.into());
        self.define(name).map(|()| name.into())
    }

    fn superclass(&self, class: &String) -> Option<String> {
        self.class_file(class).super_name().map(String::from)
    }

    fn class_file(&self, class: &String) -> &ClassFile {
        if class == self.current.name() { &self.current } else { self.reference.classes[class].as_ref().unwrap() }
    }

    fn is_in_current_package(&self, class: &String) -> bool {
        let package = |name: &str| name.rsplit_once('/').map(|(package, _)| package.to_owned());
        package(class) == package(self.current.name())
    }
}
