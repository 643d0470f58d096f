//! Turns events and samples into a recording, and blames each sample on an obstacle if one caused it.
//!
//! All is put into words at once, so nothing here keeps a class alive or looks at one later.

use cortado_harness::recording::{
    Activity, Compilation, Deoptimization, Frame, Method, Obstacle, ObstacleKind, Recording, Stack, Tier,
};
use cortado_jit::remarks::{self, Remark};
use cortado_runtime::class::Hints;
use cortado_runtime::clock;
use cortado_runtime::events::{Event, Location};
use cortado_runtime::stack::{self, JavaFrame};
use cortado_runtime::thread::sampler::Sample;
use cortado_runtime::{MethodRef, Thread};
use rustc_hash::FxHashMap;

use super::wording;

#[derive(Default)]
pub struct Recorder {
    recording: Recording,
    /// By address.
    methods: FxHashMap<u32, usize>,
    obstacles: FxHashMap<(Frame, ObstacleKind, String), usize>,
    /// For each method that has lost its optimised code, the latest cause.
    setbacks: FxHashMap<usize, usize>,
    samples: FxHashMap<Activity, u64>,
}

impl Recorder {
    pub fn note_event(&mut self, event: &Event) {
        match *event {
            Event::Compiled { unit, time, .. } => {
                let (method, seconds) = (self.method(unit.method), time.as_secs_f64());
                self.recording.compilations.push(Compilation {
                    at: clock::nano_time() as u64,
                    method,
                    tier: tier(unit.tier),
                    seconds,
                });
            }
            Event::Deoptimized { unit, at: Location { method: culprit, offset }, reason } => {
                let Some(text) = wording::deoptimization(&reason.to_string()) else { return };
                let at =
                    Frame { method: self.method(culprit), line: culprit.line_number(offset), tier: Tier::Optimized };
                let (method, obstacle) =
                    (self.method(unit.method), self.obstacle(at, ObstacleKind::Deoptimization, text));
                self.setbacks.extend([(method, obstacle), (at.method, obstacle)]);
                self.recording.deoptimizations.push(Deoptimization { at: clock::nano_time() as u64, method, obstacle });
            }
            Event::Collected { time, .. } => {
                self.recording.collections += 1;
                self.recording.collecting_seconds += time.as_secs_f64();
                if let Some(Sample { ticks, frames, .. }) = Thread::try_with_current(Thread::claim_sample).flatten() {
                    let remark = frames.first().and_then(|top| remarks::allocation_at(top.method, top.position?));
                    let obstacle = remark.and_then(|remark| self.remark(&frames, &remark));
                    self.count(ticks, &frames, true, obstacle);
                }
            }
            _ => {}
        }
    }

    pub fn note_sample(&mut self, Sample { ticks, addresses, in_routine, frames: mut outer }: Sample) {
        let spots: Vec<_> = addresses.into_iter().map_while(remarks::describe).collect();
        let mut frames: Vec<_> = spots.iter().flat_map(|spot| &spot.frames).copied().collect();
        if let Some(unit) = frames.last().filter(|_| in_routine) {
            outer.drain(..outer.iter().position(|frame| frame.method == unit.method).map_or(0, |index| index + 1));
        }
        frames.extend(outer);
        let blamed = spots.get(usize::from(spots.first().is_some_and(|top| top.is_overhead)));
        let obstacle = blamed.and_then(|spot| self.remark(&spot.frames, spot.remark.as_ref()?));
        self.count(ticks, &frames, false, obstacle);
    }

    pub fn finish(self) -> Recording {
        let stacks = self.samples.into_iter().map(|(activity, samples)| Stack { samples, activity }).collect();
        Recording { stacks, ..self.recording }
    }

    fn count(&mut self, ticks: u32, frames: &[JavaFrame], is_collecting: bool, obstacle: Option<usize>) {
        let frames: Vec<_> = visible(frames).map(|frame| self.frame(frame)).collect();
        let Some(top) = frames.first() else { return };
        let is_set_back = matches!(top.tier, Tier::Interpreter | Tier::Baseline) && !is_collecting;
        let obstacle = obstacle.or_else(|| self.setbacks.get(&top.method).copied().filter(|_| is_set_back));
        *self.samples.entry(Activity { frames, is_collecting, obstacle }).or_default() += u64::from(ticks);
    }

    fn remark(&mut self, frames: &[JavaFrame], remark: &Remark) -> Option<usize> {
        let (at, (kind, text)) = (self.frame(visible(frames).next()?), wording::remark(remark));
        Some(self.obstacle(Frame { tier: Tier::Optimized, ..at }, kind, text))
    }

    fn obstacle(&mut self, at: Frame, kind: ObstacleKind, text: String) -> usize {
        // Each compilation of a site finds slightly other shares of its receivers.
        let detail = if kind == ObstacleKind::Megamorphic { String::new() } else { text.clone() };
        *self.obstacles.entry((at, kind, detail)).or_insert_with(|| {
            self.recording.obstacles.push(Obstacle { at, kind, text });
            self.recording.obstacles.len() - 1
        })
    }

    fn frame(&mut self, frame: &JavaFrame) -> Frame {
        Frame {
            method: self.method(frame.method),
            line: frame.bytecode_offset().and_then(|offset| frame.method.line_number(offset)),
            tier: if frame.position.is_some() { tier(frame.tier) } else { Tier::Native },
        }
    }

    fn method(&mut self, method: MethodRef) -> usize {
        *self.methods.entry(method.address()).or_insert_with(|| {
            let in_package = |name: &str| [method.class.package(), name].join("/").trim_start_matches('/').into();
            let file = method.class.defined().file.source_file().map(in_package);
            self.recording.methods.push(Method {
                name: wording::method(method),
                descriptor: method.descriptor().into(),
                file,
            });
            self.recording.methods.len() - 1
        })
    }
}

/// The frames that a stack trace would show.
fn visible(frames: &[JavaFrame]) -> impl Iterator<Item = &JavaFrame> {
    frames.iter().filter(|frame| !frame.method.hints().intersects(Hints::HIDDEN | Hints::LAMBDA_FORM))
}

fn tier(tier: stack::Tier) -> Tier {
    match tier {
        stack::Tier::Interpreter => Tier::Interpreter,
        stack::Tier::Baseline => Tier::Baseline,
        stack::Tier::Optimized => Tier::Optimized,
    }
}
