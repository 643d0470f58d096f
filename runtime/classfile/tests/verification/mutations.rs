//! Damages valid class files at random, and compares verdicts with the reference's.
//!
//! `CORTADO_MUTANTS` sets how many, and `CORTADO_CORPUS` names a folder of class files to use instead of the sample.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use cortado_classfile::{Attributes, ClassFile, Version};
use fastrand::Rng;

use crate::reference::{Reference, Verdict};
use crate::{rules, support};

fn class_files(folder: &Path) -> Vec<PathBuf> {
    let mut paths: Vec<_> = folder.read_dir().unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.sort();
    let below = |path: PathBuf| if path.is_dir() { class_files(&path) } else { vec![path] };
    paths.into_iter().flat_map(below).filter(|path| path.extension().is_some_and(|end| end == "class")).collect()
}

/// A valid class, and the file that it was parsed from.
struct Original {
    class: ClassFile,
    whole: Vec<u8>,
}

/// Most bytes of a class are text, so this aims at its other parts in turn.
fn choose_byte(original @ Original { class, whole }: &Original, rng: &mut Rng) -> usize {
    let method = rng.choice(&class.methods);
    let code = method.and_then(|method| class.code(method));
    let part = match rng.u8(..16) {
        0..7 => code.map(|code| code.bytecode),
        7..9 => code.and_then(|code| code.attributes.get("StackMapTable")),
        9..11 => method.and_then(|method| class.member_attributes(method).get("Code")),
        11 => rng.choice(class.attributes().iter().collect::<Vec<_>>()).map(|attribute| attribute.data),
        _ => None,
    };
    if let Some(part) = part.filter(|part| !part.is_empty()) {
        return class.offset_of(part) + rng.usize(..part.len());
    }
    let at = rng.usize(..whole.len());
    if whole[at].is_ascii_alphabetic() && rng.u8(..8) > 0 { choose_byte(original, rng) } else { at }
}

/// Where the name of some attribute lies.
fn choose_attribute(class: &ClassFile, rng: &mut Rng) -> Option<usize> {
    let members = class.fields.iter().chain(&class.methods).map(|member| class.member_attributes(member));
    let bodies = class.methods.iter().filter_map(|method| Some(class.code(method)?.attributes));
    let all: Vec<_> = members.chain(bodies).chain([class.attributes()]).flat_map(Attributes::iter).collect();
    Some(class.offset_of(rng.choice(all)?.data) - 6)
}

fn damage(bytes: &mut [u8], original @ Original { class, .. }: &Original, rng: &mut Rng) {
    let at = choose_byte(original, rng);
    match (rng.u8(..16), choose_attribute(class, rng).zip(choose_attribute(class, rng))) {
        (0, Some((from, to))) => bytes.copy_within(from..from + 2, to),
        // A member's flags lie eight bytes before its first attribute.
        (1, Some((name, _))) => bytes[name - rng.usize(7..9)] ^= 1 << rng.u8(..8),
        (0..6, _) => bytes[at] = rng.u8(..),
        (6..9, _) => bytes[at] ^= 1 << rng.u8(..8),
        (9..12, _) => bytes[at] = bytes[at].wrapping_add_signed(rng.i8(-3..4)),
        (12..14, _) => bytes[at] = bytes[choose_byte(original, rng)],
        _ => bytes.swap(at, at.saturating_sub(rng.usize(1..5))),
    }
}

/// Makes at most one fault: the reference verifies methods in no fixed order, so which of two it reports is chance.
fn mutate(original: &Original, reference: &mut Reference, rng: &mut Rng) -> Vec<u8> {
    let mut bytes = original.whole.clone();
    if rng.u8(..3) == 0 {
        bytes[7] = rng.u16(Version::JAVA_1..=original.class.version.major) as u8;
        if reference.ours(&bytes).outcome != "accepted" {
            if rng.u8(..8) == 0 {
                return bytes;
            }
            bytes[7] = original.whole[7];
        }
    }
    damage(&mut bytes, original, rng);
    bytes
}

/// The reference gives lengths to the undefined opcodes that it uses internally. It rejects them all the same, but may
/// first find that a table no longer points at instructions.
fn has_internal_opcode(ours: &Verdict, theirs: &Verdict) -> bool {
    (0xCA..=0xEE).any(|opcode| ours.message.starts_with(&format!("Bad instruction {opcode:#x}")))
        && ["ClassFormatError", "NoClassDefFoundError"].contains(&theirs.outcome.as_str())
}

/// Gives the outcome if it can be compared, and notes a difference in it or a class that only we load.
fn compare(bytes: &[u8], label: &str, reference: &mut Reference, differences: &mut Vec<String>) -> Option<String> {
    let theirs = reference.theirs(bytes)?;
    let ours = Some(reference.ours(bytes)).filter(|ours| !has_internal_opcode(ours, &theirs))?;
    let loads_more = ours.outcome == "accepted" && ours.loaded.iter().any(|name| !theirs.loaded.contains(name));
    if ours.outcome != theirs.outcome || loads_more {
        differences.push(format!("{label}\n  ours: {ours:?}\n  theirs: {theirs:?}"));
    }
    Some(theirs.outcome)
}

#[test]
fn mutants_get_the_references_verdict() {
    let wanted = std::env::var("CORTADO_MUTANTS").map_or(3000, |count| count.parse().unwrap());
    let scratch = tempfile::tempdir().unwrap();
    let folder = std::env::var_os("CORTADO_CORPUS").map_or_else(
        || {
            support::javac(&support::test_file("Corpus.java"), scratch.path());
            std::fs::write(scratch.path().join("Subroutines.class"), rules::subroutines().bytes()).unwrap();
            scratch.path().to_owned()
        },
        PathBuf::from,
    );
    let read = |path| {
        let whole = std::fs::read(path).unwrap();
        Original { class: ClassFile::parse(whole.clone().into()).unwrap(), whole }
    };
    let mut corpus: Vec<_> = class_files(&folder).into_iter().map(read).collect();
    let (mut reference, mut differences) = (Reference::start(&folder), Vec::new());
    corpus.retain(|Original { class, whole }| {
        compare(whole, class.name(), &mut reference, &mut differences).is_some_and(|outcome| outcome == "accepted")
    });

    let mut outcomes = BTreeMap::<String, usize>::new();
    let compared = (0..).filter_map(|seed| {
        let mut rng = Rng::with_seed(seed);
        let original = rng.choice(&corpus).unwrap();
        let mutant = mutate(original, &mut reference, &mut rng);
        let label = format!("seed {seed}: {} as version {}", original.class.name(), mutant[7]);
        compare(&mutant, &label, &mut reference, &mut differences)
    });
    compared.take(wanted).for_each(|outcome| *outcomes.entry(outcome).or_default() += 1);
    println!("{} valid classes; mutants: {outcomes:?}", corpus.len());
    assert!(differences.is_empty(), "{} differences:\n{}", differences.len(), differences.join("\n"));
    assert!(["accepted", "ClassFormatError", "VerifyError"].iter().all(|&outcome| outcomes[outcome] > wanted / 20));
}
