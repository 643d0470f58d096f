//! The listing of every thread's stack that `SIGQUIT` asks for. It goes to stderr.

use std::fmt::Write;

use cortado_runtime::{Local, Result, Thread};

use crate::builtin::backtrace;
use crate::fields::NamedFields;
use crate::threads;

pub(crate) fn print_thread_dump(thread: &Thread) -> Result<()> {
    let others: Vec<Local> = threads::all(thread).into_iter().filter(|&other| Some(other) != thread.object()).collect();
    let mut dump = String::from("Full thread dump Cortado:\n");
    for (&other, trace) in others.iter().zip(backtrace::of_threads(thread, &others)) {
        let read = |name| other.field(name).get(thread);
        let state = thread.call_method("getState", "()Ljava/lang/Thread$State;", &[other.into()])?.reference();
        let state = state.and_then(|state| state.field("name").get(thread).reference());
        let [name, state] = [read("name").reference(), state].map(|text| text.map(Local::text).unwrap_or_default());
        let (id, priority) = (read("tid").long(), threads::attribute(thread, other, "priority"));
        let daemon = if threads::attribute(thread, other, "daemon") != 0 { " daemon" } else { "" };
        let _ = writeln!(dump, "\n\"{name}\" #{id}{daemon} prio={priority}\n   java.lang.Thread.State: {state}");
        trace.iter().for_each(|site| _ = writeln!(dump, "\tat {site}"));
    }
    eprintln!("{dump}");
    Ok(())
}
