//! A run that leaves a recording for the tool that started it: `cortado record-… FILE <a plain run>`.

mod recorder;
mod wording;

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use cortado_classlib::launch;
use cortado_harness::recording::{RECORD_EVENTS, RECORD_SAMPLES};
use cortado_jit::remarks;
use cortado_runtime::events::Topics;
use cortado_runtime::fatal;
use cortado_runtime::thread::sampler;
use parking_lot::Mutex;
use recorder::Recorder;

use crate::options::Options;
use crate::run;

/// Kernels round this up to their tick.
const SAMPLING_INTERVAL: Duration = Duration::from_millis(1);

/// What a run is asked to record, and where.
pub struct Request {
    takes_samples: bool,
    file: PathBuf,
}

impl Request {
    /// Takes a request off the front of the arguments, if there is one.
    pub fn take(arguments: &mut std::iter::Peekable<impl Iterator<Item = OsString>>) -> Option<Self> {
        let word = arguments.next_if(|word| [RECORD_EVENTS, RECORD_SAMPLES].map(OsStr::new).contains(&&**word))?;
        Some(Self { takes_samples: word == RECORD_SAMPLES, file: arguments.next()?.into() })
    }

    /// Returns only if the VM cannot be started.
    pub fn run(self, options: Options) -> ExitCode {
        let recorder = Arc::new(Mutex::new(Recorder::default()));
        run::run_observed(options, |events, _| {
            let listener = Arc::clone(&recorder);
            events.subscribe(Topics::JIT | Topics::GC, move |event| listener.lock().note_event(event));
            if self.takes_samples {
                remarks::enable();
                let sink = Arc::clone(&recorder);
                let note = move |sample| sink.lock().note_sample(sample);
                let started = sampler::start(SAMPLING_INTERVAL, remarks::is_compiled_code, note);
                started.unwrap_or_else(|error| fatal(format_args!("cannot start the sampler's timer: {error}")));
            }
            launch::before_exit(Box::new(move |_, status| {
                let written = std::mem::take(&mut *recorder.lock()).finish().write(&self.file);
                written.map_or_else(
                    |error| fatal(format_args!("cannot write {}: {error}", self.file.display())),
                    |()| status,
                )
            }));
        });
        ExitCode::FAILURE
    }
}
