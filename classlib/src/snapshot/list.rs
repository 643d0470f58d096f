//! Lists of the classes and methods of `java.base` that programs use. `classlib/training` makes one for each JDK.
//!
//! A line is a class's name and then some of its methods, each as `name`, or as `name#N` if it has N namesakes before
//! it. A class may have several lines. A list that is out of date costs only time.

use cortado_classfile::ClassFile;
use cortado_runtime::vm;

/// Each line's class and methods.
pub(super) fn lines(list: &str) -> impl Iterator<Item = (&str, impl Iterator<Item = &str>)> {
    list.lines().map(|line| line.split(' ')).filter_map(|mut words| Some((words.next()?, words)))
}

/// The position of a listed method in its class.
pub(super) fn find_method(file: &ClassFile, word: &str) -> Option<u16> {
    let (name, namesakes) = word.split_once('#').map_or(Some((word, 0)), |(name, n)| Some((name, n.parse().ok()?)))?;
    let mut named = file.methods.iter().zip(0..).filter(|(method, _)| file.member_name(method) == name);
    named.nth(namesakes).map(|(_, index)| index)
}

/// The list of what this run has loaded and called so far.
pub fn touched_methods() -> String {
    let mut list = String::new();
    let classes = vm().loaders.boot().defined_classes().into_iter();
    for class in classes.filter(|class| class.module == vm().loaders.base_module() && !class.is_hidden()) {
        list += &class.name;
        for (index, method) in class.methods.iter().enumerate().filter(|(_, method)| method.code().is_some()) {
            list += &match class.methods[..index].iter().filter(|other| other.name() == method.name()).count() {
                0 => format!(" {}", method.name()),
                namesakes => format!(" {}#{namesakes}", method.name()),
            };
        }
        list.push('\n');
    }
    list
}
