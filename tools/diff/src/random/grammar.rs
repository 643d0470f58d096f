//! Reads the notation that the head of `programs.grammar` describes. The text is our own, so a mistake in it panics.

use std::collections::HashMap;

/// The letter of each budget, and how much of it the choices that enclose one another may spend.
pub const BUDGETS: [(char, usize); 3] = [('e', 3), ('b', 3), ('w', 6)];

pub struct Choice {
    pub weight: u32,
    pub costs: [usize; BUDGETS.len()],
    pub text: String,
}

pub enum Piece<'a> {
    Text(&'a str),
    /// A rule or a pool.
    Name(&'a str),
    Add {
        pool: &'a str,
        entry: &'a str,
    },
}

impl Choice {
    pub fn pieces(&self) -> impl Iterator<Item = Piece<'_>> {
        self.text.split('`').enumerate().map(|(position, text)| match text.split_once(" += ") {
            _ if position % 2 == 0 => Piece::Text(text),
            Some((pool, entry)) => Piece::Add { pool, entry },
            None => Piece::Name(text),
        })
    }
}

pub struct Grammar<'a> {
    pub rules: HashMap<&'a str, Vec<Choice>>,
}

impl<'a> Grammar<'a> {
    pub fn parse(text: &'a str) -> Self {
        let (mut rules, mut name) = (HashMap::<_, Vec<Choice>>::new(), "");
        for line in text.lines().filter(|line| !line.is_empty() && !line.starts_with("//")) {
            if !line.starts_with(' ') {
                name = line.strip_suffix(':').expect(line);
            } else if line.starts_with("    ") {
                let choice = rules.get_mut(name).and_then(|choices| choices.last_mut()).expect(line);
                choice.text.extend(["\n", line.trim()]);
            } else {
                let (head, text) = line.trim().split_once(' ').expect(line);
                let weight = head.trim_end_matches(char::is_alphabetic).parse().expect(line);
                let costs = BUDGETS.map(|(letter, _)| head.matches(letter).count());
                let choices = text.split(" ¦ ").map(|text| Choice { weight, costs, text: text.trim().into() });
                rules.entry(name).or_default().extend(choices);
            }
        }
        Self { rules }
    }
}
