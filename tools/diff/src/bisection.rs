//! Narrows a fault of compiled code down to one compilation, and to the passes that it needs.
//!
//! Under `-Xbatch` a program's compilations come in the same order in every run, so `-XX:CompileLimit` can bisect them.

use std::fmt;
use std::time::Duration;

use cortado_harness::{Engine, HarnessError, Outcome, Status, run, shell_line};
use cortado_reports::printable;
use serde::Serialize;

use crate::{Reference, Subject};

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "result", rename_all = "kebab-case")]
pub enum Bisection {
    Found(Culprit),
    /// The program agrees once compilations are waited for.
    DependsOnTiming,
}

/// The first compilation with which the program differs.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Culprit {
    /// Counted from 1.
    pub compilation: usize,
    pub tier: String,
    pub method: String,
    /// The last pass without which the program agrees.
    pub pass: Option<String>,
    /// Earlier such passes, which may only have cleared its way.
    pub other_passes: Vec<String>,
    /// A shell's command that shows the fault.
    pub command: String,
}

pub(crate) struct Bisector<'a> {
    pub reference: &'a Reference<'a>,
    pub subject: &'a Subject,
    /// The optimiser's passes, in order.
    pub passes: &'a [&'a str],
    pub timeout: Duration,
    /// Is told of each step as it begins.
    pub announce: &'a dyn Fn(&str),
}

impl Bisector<'_> {
    /// `wrong` is what `candidate` did. Gives `None` if the program differs with nothing compiled.
    pub fn bisect(&self, candidate: &Engine, wrong: &Outcome) -> Result<Option<Bisection>, HarnessError> {
        (self.announce)("bisecting");
        let batch = candidate.with(Some("-Xbatch").filter(|option| !candidate.has_option(option)));
        let limited = |count: usize| batch.with([format!("-XX:CompileLimit={count}")]);
        let interpreted = run(self.subject.command(&limited(0)), self.timeout)?;
        if !self.reference.admits(&interpreted) {
            return Ok(None);
        }
        // A fault that hangs must not cost each step the whole time-out.
        let hangs = wrong.status == Status::TimedOut;
        let timeout =
            if hangs { self.timeout.min(interpreted.elapsed * 4 + Duration::from_secs(10)) } else { self.timeout };
        let attempt = |engine: &Engine| run(self.subject.command(engine), timeout);
        let agrees = |engine: &Engine| attempt(engine).map(|outcome| self.reference.admits(&outcome));
        let log = |engine: &Engine| attempt(&engine.with(["-Xlog:jit"])).map(|outcome| compilations(&outcome));

        // The one more is for a compilation that crashes before it is logged.
        let (mut good, mut bad) = (0, log(&batch)?.len() + 1);
        if agrees(&limited(bad))? {
            return Ok(Some(Bisection::DependsOnTiming));
        }
        while bad - good > 1 {
            (self.announce)(&format!("bisecting compilations {} to {bad}", good + 1));
            let middle = good.midpoint(bad);
            *(if agrees(&limited(middle))? { &mut good } else { &mut bad }) = middle;
        }

        let faulty = limited(bad);
        let unit = log(&faulty)?.into_iter().nth(bad - 1);
        let (tier, method) =
            unit.as_deref().and_then(|unit| unit.split_once(' ')).unwrap_or(("unfinished", "(unknown)"));
        let without = |engine: &Engine, pass: &str| {
            (self.announce)(&format!("{} without {pass}", printable(method)));
            engine.with([format!("-XX:DisablePass={pass}")])
        };
        // Leaving a pass out may change what is compiled, and so hide the fault without being its cause.
        let is_needed = |pass: &str| {
            let engine = without(&faulty, pass);
            Ok(agrees(&engine)? && (unit.is_none() || log(&engine)?.get(bad - 1) == unit.as_ref()))
        };
        // Under the limit most of the program is interpreted, so the passes are first sifted at full speed. The others
        // need trying only if that finds none, as when a later compilation has a second fault.
        let suspects = if tier == "baseline" { &[] } else { self.passes };
        let (likely, others) = sift(suspects, |pass| agrees(&without(&batch, pass)))?;
        let mut passes = sift(&likely, is_needed)?.0;
        if passes.is_empty() {
            passes = sift(&others, is_needed)?.0;
        }
        Ok(Some(Bisection::Found(Culprit {
            compilation: bad,
            tier: tier.into(),
            method: method.into(),
            pass: passes.pop().map(Into::into),
            other_passes: passes.into_iter().map(Into::into).collect(),
            command: shell_line(&self.subject.command(&faulty)),
        })))
    }
}

/// Parts the passes into those that meet `test` and those that do not.
fn sift<'a>(
    passes: &[&'a str],
    test: impl Fn(&str) -> Result<bool, HarnessError>,
) -> Result<(Vec<&'a str>, Vec<&'a str>), HarnessError> {
    let (mut met, mut rest) = (Vec::new(), Vec::new());
    for &pass in passes {
        if test(pass)? { &mut met } else { &mut rest }.push(pass);
    }
    Ok((met, rest))
}

/// The units that a run's log tells of, each as its tier and its method.
fn compilations(outcome: &Outcome) -> Vec<String> {
    let unit = |line: &str| {
        let (_, rest) = line.split_once("[jit] compiled ").or_else(|| line.split_once("[jit] failed "))?;
        Some(rest.split_once(": ")?.0.to_owned())
    };
    String::from_utf8_lossy(&outcome.stderr).lines().filter_map(unit).collect()
}

impl fmt::Display for Bisection {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let Self::Found(Culprit { compilation, tier, method, pass, other_passes, command }) = self else {
            return writeln!(f, "  only compiled code differs, but not under -Xbatch: the fault depends on timing");
        };
        writeln!(f, "  only compiled code differs:")?;
        writeln!(f, "    method     {} ({tier}, compilation {compilation})", printable(method))?;
        match pass {
            Some(pass) => writeln!(f, "    pass       {pass} (it agrees with -XX:DisablePass={pass})")?,
            None => writeln!(f, "    pass       none alone: suspect the building or the lowering of the graph")?,
        }
        if !other_passes.is_empty() {
            writeln!(f, "    needs also {}", other_passes.join(", "))?;
        }
        writeln!(f, "    reproduce  {}", printable(command))
    }
}
