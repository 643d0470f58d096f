//! Numbers as people read them.

/// Three significant digits, or all of the whole part.
pub fn significant(value: f64) -> String {
    let decimals = [99.95, 9.995].iter().filter(|&&bound| value < bound).count() + usize::from(value < 0.0995);
    format!("{value:.decimals$}")
}

pub fn time(seconds: f64) -> String {
    let units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")];
    let unit = units.into_iter().find(|(size, _)| seconds >= size * 0.9995);
    unit.map_or("0".into(), |(size, name)| format!("{} {name}", significant(seconds / size)))
}

pub fn memory(bytes: u64) -> String {
    format!("{} MB", bytes.div_ceil(1 << 20))
}

/// `share` is a part of 1.
pub fn percent(share: f64) -> String {
    format!("{:.1}%", share * 100.0)
}

/// A count with its noun, whose plural must end in a plain s.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_have_three_digits_and_a_fitting_unit() {
        let shown = [1234.6, 0.99999, 0.01234, 4.5e-4, 2e-9, 0.0].map(time);
        assert_eq!(shown, ["1235 s", "1.00 s", "12.3 ms", "450 µs", "2.00 ns", "0"]);
    }
}
