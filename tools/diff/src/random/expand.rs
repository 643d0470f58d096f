//! Expands a rule of the grammar at random.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::grammar::{BUDGETS, Choice, Grammar, Piece};

struct Expansion<'a> {
    grammar: &'a Grammar<'a>,
    seed: u64,
    random: fastrand::Rng,
    text: String,
    /// The entries of all pools, each with the name of its pool.
    entries: Vec<(&'a str, String)>,
    /// How many entries there were at each brace that is still open.
    scopes: Vec<usize>,
    spent: [usize; BUDGETS.len()],
    choices_made: usize,
}

pub fn expand(grammar: &Grammar, rule: &str, seed: u64) -> String {
    let mut expansion = Expansion {
        grammar,
        seed,
        random: fastrand::Rng::with_seed(seed),
        text: String::new(),
        entries: Vec::new(),
        scopes: Vec::new(),
        spent: Default::default(),
        choices_made: 0,
    };
    expansion.name(rule);
    expansion.text
}

impl<'a> Expansion<'a> {
    fn name(&mut self, name: &str) {
        let Some(choices) = self.grammar.rules.get(name) else {
            // The better of two draws, since a recent variable is the likeliest to be of interest.
            let size = self.pool(name).count();
            let drawn = self.random.usize(..size).max(self.random.usize(..size));
            let entry = self.pool(name).nth(drawn).unwrap_or_default().to_owned();
            return self.text.push_str(&entry);
        };
        let weights: Vec<u32> = choices.iter().map(|choice| self.weight(choice)).collect();
        let mut draw = self.random.u32(..weights.iter().sum::<u32>().max(1));
        let drawn = weights.iter().position(|&weight| draw.checked_sub(weight).map(|rest| draw = rest).is_none());
        self.choice(&choices[drawn.unwrap_or_else(|| panic!("no choice of {name} is possible"))]);
    }

    fn pool(&self, name: &str) -> impl Iterator<Item = &str> {
        self.entries.iter().filter(move |(pool, _)| *pool == name).map(|(_, entry)| entry.as_str())
    }

    /// Each program has favourites of its own, so that some are dense in what is rare on the whole.
    fn weight(&self, choice: &Choice) -> u32 {
        let is_affordable = (0..BUDGETS.len()).all(|at| self.spent[at] + choice.costs[at] <= BUDGETS[at].1);
        let is_filled_here =
            |name| choice.pieces().any(|piece| matches!(piece, Piece::Add { pool, .. } if pool == name));
        let is_missing =
            |name| !self.grammar.rules.contains_key(name) && self.pool(name).next().is_none() && !is_filled_here(name);
        if !is_affordable || choice.pieces().any(|piece| matches!(piece, Piece::Name(name) if is_missing(name))) {
            return 0;
        }
        let mut taste = fastrand::Rng::with_seed(FxBuildHasher.hash_one((self.seed, &choice.text)));
        choice.weight * [1, 2, 2, 8][taste.usize(..4)]
    }

    fn choice(&mut self, choice: &'a Choice) {
        self.choices_made += 1;
        let (number, spent_before) = (self.choices_made.to_string(), self.spent);
        self.spent = std::array::from_fn(|at| spent_before[at] + choice.costs[at]);
        for piece in choice.pieces() {
            match piece {
                Piece::Text(text) => self.write(&text.replace('#', &number)),
                Piece::Name(name) => self.name(name),
                Piece::Add { pool, entry } => self.entries.push((pool, entry.replace('#', &number))),
            }
        }
        self.spent = spent_before;
    }

    fn write(&mut self, text: &str) {
        for brace in text.matches(['{', '}']) {
            match brace {
                "{" => self.scopes.push(self.entries.len()),
                _ => self.entries.truncate(self.scopes.pop().expect("braces match")),
            }
        }
        self.text.push_str(text);
    }
}
