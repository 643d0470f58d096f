//! The VM trusts the classes of the JDK's image. That makes them a large sample of what the verifier must accept.

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;

use crate::support::Run;
use cortado_classfile::{ClassFile, Hierarchy, verify};

struct Image<'a> {
    classes: &'a HashMap<String, ClassFile>,
    current: &'a str,
}

impl<'a> Hierarchy for Image<'a> {
    type Class = &'a str;
    type Error = String;

    fn current(&self) -> &'a str {
        self.current
    }

    fn load(&mut self, name: &str) -> Result<&'a str, String> {
        self.classes.get(name).map(ClassFile::name).ok_or_else(|| format!("{name} is missing"))
    }

    fn superclass(&self, class: &&'a str) -> Option<&'a str> {
        self.classes[*class].super_name()
    }

    fn class_file<'b>(&'b self, class: &'b &'a str) -> &'b ClassFile {
        &self.classes[*class]
    }

    fn is_in_current_package(&self, class: &&'a str) -> bool {
        Path::new(class).parent() == Path::new(self.current).parent()
    }
}

#[test]
fn every_class_of_the_image_verifies() {
    let jdk = crate::support::jdk();
    let image = cortado_classlib::jimage::JImage::open(&jdk.runtime_image()).unwrap();
    let mut list = Command::new(jdk.home().join("bin/jimage"));
    list.arg("list").arg(jdk.runtime_image());

    let (mut classes, mut module) = (HashMap::new(), "");
    for line in Run::of(list).succeeded().stdout.lines().map(str::trim) {
        module = line.strip_prefix("Module: ").unwrap_or(module);
        if let Some(name) = line.strip_suffix(".class").filter(|&name| name != "module-info") {
            let bytes = image.find(module, line).unwrap().unwrap();
            let class = ClassFile::parse_checked(bytes, jdk.release(true));
            classes.insert(name.to_owned(), class.unwrap_or_else(|error| panic!("{name}: {error}")));
        }
    }
    for (current, class) in &classes {
        assert_eq!(verify(class, &mut Image { classes: &classes, current }), Ok(()), "{current}");
    }
    println!("{} classes", classes.len());
    assert!(classes.len() > 5000, "the listing was not understood");
}
