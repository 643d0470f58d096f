//! Compares many cases at once, and reports them in order.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::time::Instant;
use std::{io, thread};

use cortado_harness::{HarnessError, Javac, interrupt};
use cortado_reports::Progress;

use crate::{Case, Comparison, DiffError, Entry, Report, Verdict};

impl Comparison {
    /// Runs `jobs` cases at a time. `show` gets each entry once those before it are done; if it fails, all runs stop.
    pub fn run_cases(
        &self,
        cases: &[Case],
        javac: &Javac,
        jobs: NonZeroUsize,
        progress: &Progress,
        mut show: impl FnMut(&Entry) -> io::Result<()>,
    ) -> Result<Report, HarnessError> {
        let (next, (sender, receiver)) = (&AtomicUsize::new(0), mpsc::channel());
        thread::scope(|scope| {
            for sender in std::iter::repeat_n(sender, jobs.get().min(cases.len())) {
                scope.spawn(move || {
                    let indices = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
                    let mut claimed = indices.map_while(|index| Some((index, cases.get(index)?)));
                    claimed.all(|(index, case)| sender.send((index, self.entry(case, javac, progress))).is_ok())
                });
            }
            let (mut entries, mut early) = (Vec::new(), BTreeMap::new());
            for (index, entry) in receiver {
                progress.advance();
                early.insert(index, entry?);
                while let Some(entry) = early.remove(&entries.len()) {
                    show(&entry).inspect_err(|_| interrupt())?;
                    entries.push(entry);
                }
            }
            Ok(Report { entries })
        })
    }

    /// Fails only on an interruption. Any other trouble is the case's own.
    fn entry(&self, case: &Case, javac: &Javac, progress: &Progress) -> Result<Entry, HarnessError> {
        let (began, name) = (Instant::now(), case.name());
        let verdict = match self.run_case(case, javac, |step| progress.show(&format!("{name}: {step}"))) {
            Err(DiffError::Harness(error @ HarnessError::Interrupted)) => return Err(error),
            verdict => verdict.map_err(|error| error.to_string()),
        };
        Ok(Entry { name, elapsed: began.elapsed(), verdict })
    }

    fn run_case(&self, case: &Case, javac: &Javac, announce: impl Fn(&str)) -> Result<Verdict, DiffError> {
        let mut classes = tempfile::tempdir().map_err(HarnessError::from)?;
        announce("javac");
        let verdict = self.run(&case.compile(javac, classes.path())?, announce)?;
        classes.disable_cleanup(verdict.has_reproducer());
        Ok(verdict)
    }
}
