//! Finds the text of a line of source.

use std::fs;
use std::path::{Component, Path, PathBuf};

const LONGEST_LINE: usize = 90;

/// The folders that may hold source files, directly or by package.
pub struct Sources(pub Vec<PathBuf>);

impl Sources {
    /// `file` comes from a class file, so it is trusted to name only a Java source below one of the folders.
    pub(crate) fn line(&self, file: &str, number: u16) -> Option<String> {
        let path = Path::new(file);
        if !file.ends_with(".java") || !path.components().all(|part| matches!(part, Component::Normal(_))) {
            return None;
        }
        let is_the_jdks = ["java/", "jdk/", "sun/"].iter().any(|package| file.starts_with(package));
        let names = [Some(path), path.file_name().map(Path::new).filter(|_| !is_the_jdks)];
        let mut places = names.into_iter().flatten().flat_map(|name| self.0.iter().map(move |root| root.join(name)));
        let text = places.find_map(|place| fs::read_to_string(place).ok())?;
        let line = text.lines().nth(usize::from(number).checked_sub(1)?)?.trim();
        Some(line.char_indices().nth(LONGEST_LINE).map_or(line.into(), |(end, _)| format!("{}...", &line[..end])))
    }
}
