//! String concatenation, as `StringConcatFactory` specifies it.
//!
//! The code measures every part, allocates the string's bytes once and fills them from the end, all through the
//! helpers that the library's own method handles use.

use cortado_classfile::{Constant, descriptor};
use cortado_runtime::host::Adapter;
use cortado_runtime::{Kind, Result, Storage, vm};

use super::{MAX_ARGUMENTS, OBJECT, STRING, Site, final_class, write_entry};

pub(super) const FACTORY: &str = "java/lang/invoke/StringConcatFactory";
pub(super) const RECIPE: &str =
    "Ljava/lang/invoke/MethodType;Ljava/lang/String;[Ljava/lang/Object;)Ljava/lang/invoke/CallSite;";
const HELPER: &str = "java/lang/StringConcatHelper";

/// In a recipe, these stand for the next argument and the next constant.
const ARGUMENT: char = '\u{1}';
const CONSTANT: char = '\u{2}';

/// The text before each argument, and then the text after the last.
fn literals(site: &Site) -> Option<Vec<String>> {
    let mut constants = (0..site.arguments.len()).map(|index| match site.argument(index) {
        Some(Constant::String(text)) => Some(text),
        _ => None,
    });
    let mut literals = vec![String::new()];
    for character in constants.next()??.chars() {
        match character {
            ARGUMENT => literals.push(String::new()),
            CONSTANT => literals.last_mut()?.push_str(constants.next()??),
            _ => literals.last_mut()?.push(character),
        }
    }
    let fits = |literal: &String| literal.len() < usize::from(u16::MAX) / 2;
    (constants.next().is_none() && literals.iter().all(fits)).then_some(literals)
}

pub(super) fn link(site: &Site) -> Result<Option<Adapter>> {
    let shape = site.shape(site.descriptor)?;
    let slots: usize = descriptor::parameter_kinds(site.descriptor).map(Kind::slots).sum();
    let is_ordinary = shape.result == vm().known().string && slots <= MAX_ARGUMENTS;
    let Some(literals) = literals(site).filter(|literals| is_ordinary && literals.len() == shape.parameters.len() + 1)
    else {
        return Ok(None);
    };
    // The class belongs to the boot loader, which can name none of the program's types.
    let erase = |ty| if Kind::from_descriptor(ty) == Some(Kind::Ref) && ty != STRING { OBJECT } else { ty };
    let erased = format!("({}){STRING}", descriptor::parameters(site.descriptor).map(erase).collect::<String>());

    let mut class = final_class("java/lang/String$$Concatenation");
    write_entry(&mut class, &erased, |code| {
        let mut parts = Vec::new();
        for (index, ty) in descriptor::parameters(&erased).enumerate() {
            let (holder, name, takes) = match Storage::from_descriptor(ty) {
                Some(Storage::Ref) => (HELPER, "stringOf", OBJECT),
                Some(Storage::Float | Storage::Double) => ("java/lang/String", "valueOf", ty),
                narrow => {
                    let is_int = matches!(narrow, Some(Storage::Byte | Storage::Short));
                    parts.push((code.parameter(index), if is_int { "I" } else { ty }));
                    continue;
                }
            };
            code.load_parameter(index).invoke("invokestatic", holder, name, &format!("({takes}){STRING}"));
            parts.push((code.keep(Kind::Ref), STRING));
        }
        if let Some(suffix) = literals.last().filter(|suffix| !suffix.is_empty()) {
            parts.push((code.string(suffix).keep(Kind::Ref), STRING));
        }
        let prefixes = literals[..literals.len() - 1].iter().map(String::as_str).chain([""]);
        let parts: Vec<_> = parts.into_iter().zip(prefixes).collect();

        // One `long` holds both the length and the coder.
        code.invoke("invokestatic", HELPER, "initialCoder", "()J");
        for &((value, ty), prefix) in &parts {
            if !prefix.is_empty() {
                code.string(prefix).invoke("invokestatic", HELPER, "mix", &format!("(J{STRING})J"));
            }
            code.load(value).invoke("invokestatic", HELPER, "mix", &format!("(J{ty})J"));
        }
        let bytes = code.op("dup2").invoke("invokestatic", HELPER, "newArray", "(J)[B").keep(Kind::Ref);
        for &((value, ty), prefix) in parts.iter().rev() {
            code.load(bytes).load(value).string(prefix);
            code.invoke("invokestatic", HELPER, "prepend", &format!("(J[B{ty}{STRING})J"));
        }
        let position = code.keep(Kind::Long);
        code.load(bytes).load(position).invoke("invokestatic", HELPER, "newString", &format!("([BJ){STRING}"));
        code.finish(Some(Kind::Ref));
    });
    site.install_in_library(class).map(Some)
}
