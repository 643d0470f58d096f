//! Seeded random Java programs, which look for differences between the interpreter, the compilers and the reference.
//!
//! `programs.grammar` says what a program can hold. `Main.java` calls each one with tame inputs until it is hot, then
//! with wilder ones, and prints a hash of all that happened. Every program ends, and depends on nothing but its seed.

mod expand;
mod grammar;

use std::ops::Range;

use self::grammar::Grammar;

/// The sources of one application that runs the programs with these seeds, each as its file's name and text.
///
/// Its main class is `Main`, whose arguments are the seeds to run.
pub fn random_programs(seeds: Range<u64>) -> Vec<(String, String)> {
    let grammar = Grammar::parse(include_str!("programs.grammar"));
    let program = |seed| {
        let body = expand::expand(&grammar, "program", seed);
        (format!("P{seed}.java"), indent(&format!("final class P{seed} implements Program {{\n{body}\n}}")))
    };
    seeds.map(program).chain([("Main.java".into(), include_str!("Main.java").into())]).collect()
}

fn indent(source: &str) -> String {
    let (mut text, mut depth) = (String::new(), 0);
    for line in source.lines().map(str::trim).filter(|line| !line.is_empty()) {
        depth -= usize::from(line.starts_with('}'));
        text.extend(["    ".repeat(depth).as_str(), line, "\n"]);
        depth += usize::from(line.ends_with('{'));
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_depends_on_its_seed_alone() {
        let (all, one) = (random_programs(0..50), random_programs(7..8));
        assert_eq!(all[7], one[0]);
        assert_ne!(all[7].1.replace("P7", "P8"), all[8].1);
    }
}
