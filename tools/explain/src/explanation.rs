//! Ranks methods, lines and causes by their samples. A share is a part of all samples, and times are in seconds.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use cortado_harness::Outcome;
use cortado_harness::recording::{ObstacleKind, Recording, Tier};
use cortado_reports::figures::{count, percent, time};
use serde::Serialize;

use crate::Sources;

/// Goes up when a field changes its meaning or goes away.
const VERSION: u32 = 1;
const FEW_SAMPLES: u64 = 50;
/// The share of unoptimised code, and of the collector, that is worth a word.
const NOTABLE_SHARE: f64 = 0.25;

#[derive(Debug, Serialize)]
pub struct Explanation {
    format: &'static str,
    version: u32,
    pub(crate) program: String,
    pub(crate) status: String,
    pub(crate) elapsed: f64,
    pub(crate) processor_time: f64,
    pub(crate) compilations: usize,
    pub(crate) compiling: f64,
    pub(crate) deoptimizations: usize,
    pub(crate) collections: usize,
    pub(crate) collecting: f64,
    pub(crate) samples: u64,
    /// With the collector's share, these add up to 1.
    pub(crate) tiers: Vec<TierShare>,
    pub(crate) collector_share: f64,
    pub(crate) notes: Vec<String>,
    /// The costliest first, as are their lines and causes.
    pub(crate) methods: Vec<HotMethod>,
}

#[derive(Debug, Serialize)]
pub struct TierShare {
    pub tier: Tier,
    pub share: f64,
}

#[derive(Debug, Serialize)]
pub struct HotMethod {
    pub name: String,
    pub descriptor: String,
    pub file: Option<String>,
    /// Of its own instructions, wherever they were inlined, and of collections that they set off.
    pub share: f64,
    pub tiers: Vec<TierShare>,
    pub lines: Vec<HotLine>,
    pub causes: Vec<Cause>,
}

#[derive(Debug, Serialize)]
pub struct HotLine {
    pub line: u16,
    pub share: f64,
    pub source: Option<String>,
}

#[derive(Debug, Serialize)]
pub struct Cause {
    pub kind: ObstacleKind,
    pub line: Option<u16>,
    pub share: f64,
    pub text: String,
}

/// Samples by some key.
struct Tally<K>(BTreeMap<K, u64>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<K: Ord + Copy> Tally<K> {
    fn add(&mut self, key: K, samples: u64) {
        *self.0.entry(key).or_default() += samples;
    }

    fn total(&self) -> u64 {
        self.0.values().sum()
    }

    fn ranked(&self) -> impl Iterator<Item = (K, u64)> {
        let mut entries: Vec<_> = self.0.iter().map(|(&key, &samples)| (key, samples)).collect();
        entries.sort_by_key(|&(_, samples)| Reverse(samples));
        entries.into_iter()
    }
}

#[derive(Default)]
struct MethodTallies {
    tiers: Tally<Tier>,
    lines: Tally<u16>,
    obstacles: Tally<usize>,
}

impl Explanation {
    pub fn new(program: &str, outcome: &Outcome, recording: &Recording, sources: &Sources) -> Self {
        let (mut tiers, mut methods) = (Tally::default(), BTreeMap::<usize, MethodTallies>::new());
        for stack in &recording.stacks {
            let (top, samples) = (stack.activity.frames[0], stack.samples);
            tiers.add(Some(top.tier).filter(|_| !stack.activity.is_collecting), samples);
            let tallies = methods.entry(top.method).or_default();
            tallies.tiers.add(top.tier, samples);
            top.line.inspect(|&line| tallies.lines.add(line, samples));
        }
        let blamed = recording.stacks.iter().filter_map(|stack| Some((stack.activity.obstacle?, stack.samples)));
        for (obstacle, samples) in blamed.chain(recording.deoptimizations.iter().map(|it| (it.obstacle, 0))) {
            methods.entry(recording.obstacles[obstacle].at.method).or_default().obstacles.add(obstacle, samples);
        }

        let samples = tiers.total();
        let share = |part: u64| part as f64 / samples.max(1) as f64;
        let mut methods: Vec<_> = methods.into_iter().collect();
        // The cost of a call falls on the callee, but its cause is in the caller.
        methods.sort_by_key(|(_, tallies)| Reverse(tallies.tiers.total().max(tallies.obstacles.total())));
        let hot_method = |(method, tallies): (usize, MethodTallies)| {
            let method = recording.methods[method].clone();
            let source = |line| sources.line(method.file.as_ref()?, line);
            let lines =
                tallies.lines.ranked().map(|(line, part)| HotLine { line, share: share(part), source: source(line) });
            HotMethod {
                share: share(tallies.tiers.total()),
                tiers: tallies.tiers.ranked().map(|(tier, part)| TierShare { tier, share: share(part) }).collect(),
                lines: lines.collect(),
                causes: causes(recording, &tallies.obstacles, share),
                name: method.name,
                descriptor: method.descriptor,
                file: method.file,
            }
        };
        let mut explanation = Self {
            format: "cortado-explain",
            version: VERSION,
            program: program.into(),
            status: outcome.status.to_string(),
            elapsed: outcome.elapsed.as_secs_f64(),
            processor_time: outcome.processor_time.as_secs_f64(),
            compilations: recording.compilations.len(),
            compiling: recording.compiling_seconds(),
            deoptimizations: recording.deoptimizations.len(),
            collections: recording.collections,
            collecting: recording.collecting_seconds,
            samples,
            tiers: tiers
                .ranked()
                .filter_map(|(tier, part)| Some(TierShare { tier: tier?, share: share(part) }))
                .collect(),
            collector_share: share(tiers.0.get(&None).copied().unwrap_or(0)),
            notes: Vec::new(),
            methods: methods.into_iter().map(hot_method).collect(),
        };
        explanation.notes = explanation.observations();
        explanation
    }

    /// What is true of the run as a whole.
    fn observations(&self) -> Vec<String> {
        let slow = self.tiers.iter().filter(|it| matches!(it.tier, Tier::Interpreter | Tier::Baseline));
        let slow: f64 = slow.map(|it| it.share).sum();
        let waiting = self.elapsed - self.processor_time;
        let notes = [
            (self.samples < FEW_SAMPLES)
                .then(|| "There are few samples, so the shares are rough. Give it more work.".into()),
            self.notable_methods().next().is_none().then(|| "No method has enough samples to stand out.".into()),
            (waiting > self.processor_time).then(|| {
                format!(
                    "For {} it was not on a processor: it slept, or waited for input, a lock or its turn.",
                    time(waiting)
                )
            }),
            (slow > NOTABLE_SHARE)
                .then(|| format!("{} of the time went to code that was not yet optimised.", percent(slow))),
            (self.collector_share > NOTABLE_SHARE).then(|| {
                format!(
                    "The collector took {}. Allocate or keep less, or try a larger -Xmn.",
                    percent(self.collector_share)
                )
            }),
        ];
        notes.into_iter().flatten().collect()
    }

    /// The lines that describe the run.
    pub(crate) fn overview(&self) -> [String; 3] {
        let tiers = self.tiers.iter().map(|it| (it.tier.name(), it.share)).chain([("collector", self.collector_share)]);
        let tiers: Vec<_> =
            tiers.filter(|it| it.1 > 0.0).map(|(name, share)| format!("{} {name}", percent(share))).collect();
        let timed = |number, noun, seconds| match number {
            0 => count(number, noun),
            _ => format!("{} in {}", count(number, noun), time(seconds)),
        };
        [
            format!(
                "Ran for {}, with {} on the processors; {}",
                time(self.elapsed),
                time(self.processor_time),
                self.status
            ),
            format!(
                "{}, {}, {}",
                timed(self.compilations, "compilation", self.compiling),
                count(self.deoptimizations, "deoptimisation"),
                timed(self.collections, "collection", self.collecting),
            ),
            [count(self.samples as usize, "sample"), tiers.join(", ")].join(if tiers.is_empty() { "" } else { ": " }),
        ]
    }
}

/// A method's deoptimisations for one reason make one cause, at the line of the costliest.
fn causes(recording: &Recording, obstacles: &Tally<usize>, share: impl Fn(u64) -> f64) -> Vec<Cause> {
    let mut causes: Vec<(Cause, usize)> = Vec::new();
    for (index, samples) in obstacles.ranked() {
        let obstacle = &recording.obstacles[index];
        let times = recording.deoptimizations.iter().filter(|it| it.obstacle == index).count();
        match causes.iter_mut().find(|(cause, _)| times > 0 && cause.text == obstacle.text) {
            Some((cause, total)) => (cause.share, *total) = (cause.share + share(samples), *total + times),
            None => {
                let (kind, line, text) = (obstacle.kind, obstacle.at.line, obstacle.text.clone());
                causes.push((Cause { kind, line, share: share(samples), text }, times));
            }
        }
    }
    causes.sort_by(|(one, few), (other, many)| other.share.total_cmp(&one.share).then(many.cmp(few)));
    let worded = |(cause, times): (Cause, usize)| match times {
        0 => cause,
        1 => Cause { text: format!("deoptimised: {}", cause.text), ..cause },
        _ => Cause { text: format!("deoptimised {times} times: {}", cause.text), ..cause },
    };
    causes.into_iter().map(worded).collect()
}

impl HotMethod {
    /// Its tier, or its tiers with their parts of its time.
    pub fn tier_words(&self) -> String {
        let part = |it: &TierShare| it.share / self.share;
        match &self.tiers[..] {
            [] => Tier::Optimized.name().into(),
            [first, ..] if part(first) > 0.9 => first.tier.name().into(),
            all => all
                .iter()
                .map(|it| format!("{:.0}% {}", part(it) * 100.0, it.tier.name()))
                .collect::<Vec<_>>()
                .join(", "),
        }
    }

    /// As a stack trace has it.
    pub fn place(&self, line: Option<u16>) -> String {
        let file = self.file.as_deref().and_then(|file| file.rsplit('/').next()).unwrap_or("unknown source");
        line.map_or(file.into(), |line| format!("{file}:{line}"))
    }
}

#[cfg(test)]
mod tests {
    use cortado_harness::recording::{Activity, Deoptimization, Frame, Method, Obstacle, Stack};

    use super::*;

    #[test]
    fn causes_are_ranked_by_their_samples_under_the_method_that_has_them() {
        let frame = |method, line| Frame { method, line: Some(line), tier: Tier::Optimized };
        let method = |name: &str| Method { name: name.into(), descriptor: "()V".into(), file: None };
        let obstacle = |line, kind, text: &str| Obstacle { at: frame(0, line), kind, text: text.into() };
        let stack = |samples, top, obstacle, is_collecting| Stack {
            samples,
            activity: Activity { frames: vec![top], is_collecting, obstacle },
        };
        let recording = Recording {
            methods: vec![method("caller"), method("callee"), method("other")],
            obstacles: vec![
                obstacle(1, ObstacleKind::Allocation, "allocates"),
                obstacle(2, ObstacleKind::NotInlined, "calls"),
                obstacle(3, ObstacleKind::Deoptimization, "why"),
                obstacle(4, ObstacleKind::Deoptimization, "why"),
            ],
            deoptimizations: [2, 3].map(|obstacle| Deoptimization { at: 0, method: 0, obstacle }).into(),
            stacks: vec![
                stack(10, frame(0, 1), Some(0), true),
                stack(50, frame(1, 9), Some(1), false),
                stack(40, frame(2, 7), None, false),
            ],
            ..Recording::default()
        };
        let found = Explanation::new("P", &Outcome::of_output(Vec::new()), &recording, &Sources(Vec::new()));
        let shares: Vec<_> = found.methods.iter().map(|it| (&*it.name, it.share)).collect();
        assert_eq!(shares, [("caller", 0.1), ("callee", 0.5), ("other", 0.4)]);
        let causes: Vec<_> = found.methods[0].causes.iter().map(|it| (&*it.text, it.share)).collect();
        assert_eq!(causes, [("calls", 0.5), ("allocates", 0.1), ("deoptimised 2 times: why", 0.0)]);
        assert_eq!(found.overview()[2], "100 samples: 90.0% optimized, 10.0% collector");
    }

    #[test]
    fn a_method_with_a_stray_sample_is_not_shown_as_hot() {
        let screen = |samples: [u64; 2]| {
            let method = |name: &str| Method { name: name.into(), descriptor: "()V".into(), file: None };
            let stack = |method: usize| {
                let frames = vec![Frame { method, line: Some(1), tier: Tier::Interpreter }];
                Stack { samples: samples[method], activity: Activity { frames, is_collecting: false, obstacle: None } }
            };
            let (methods, stacks) = (["A.work", "B.<clinit>"].map(method).into(), [0, 1].map(stack).into());
            let recording = Recording { methods, stacks, ..Recording::default() };
            Explanation::new("P", &Outcome::of_output(Vec::new()), &recording, &Sources(Vec::new())).screen(5)
        };
        let shown = |samples| ["A.work", "B.<clinit>", "No method"].map(|words| screen(samples).contains(words));
        assert_eq!(shown([10, 3]), [true, true, false]);
        assert_eq!(shown([10, 2]), [true, false, false]);
        assert_eq!(shown([1, 1]), [false, false, true]);
    }
}
