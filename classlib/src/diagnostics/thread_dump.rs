//! The listing of every thread's stack and locks that `SIGQUIT` asks for. It goes to stderr.

use std::fmt::Write;

use cortado_runtime::{Local, Result, Thread};

use super::thread_state::{self, ThreadState};
use crate::fields::NamedFields;
use crate::threads::{self, status};

/// The name of a thread, or of one of its states.
fn name_of(thread: &Thread, object: Option<Local>) -> String {
    object.and_then(|object| object.field("name").get(thread).reference()).map(Local::text).unwrap_or_default()
}

fn lock_name(thread: &Thread, object: Local) -> String {
    format!("<{:#010x}> (a {})", thread.identity_hash(object), object.class())
}

fn describe(thread: &Thread, state: &ThreadState, dump: &mut String) -> Result<()> {
    let object = state.object;
    let to_state = "(I)Ljava/lang/Thread$State;";
    let activity = thread.call_static("jdk/internal/misc/VM", "toThreadState", to_state, &[state.status.into()])?;
    let (name, activity) = (name_of(thread, Some(object)), name_of(thread, activity.reference()));
    let (id, priority) = (object.field("tid").get(thread).long(), threads::attribute(thread, object, "priority"));
    let daemon = if threads::attribute(thread, object, "daemon") != 0 { " daemon" } else { "" };
    let _ = writeln!(dump, "\n\"{name}\" #{id}{daemon} prio={priority}\n   java.lang.Thread.State: {activity}");

    let verb = match state.status {
        bits if bits & status::BLOCKED != 0 => "waiting to lock",
        bits if bits & status::PARKED != 0 => "parking to wait for",
        _ => "waiting on",
    };
    let list_monitors = |dump: &mut String, depth| {
        for &(monitor, _) in state.monitors.iter().filter(|&&(_, at)| at == depth) {
            let _ = writeln!(dump, "\t- locked {}", lock_name(thread, monitor));
        }
    };
    for (depth, site) in state.trace.iter().enumerate() {
        let _ = writeln!(dump, "\tat {site}");
        if let Some(awaited) = state.awaited.filter(|_| depth == 0) {
            let _ = writeln!(dump, "\t- {verb} {}", lock_name(thread, awaited));
        }
        list_monitors(dump, Some(depth));
    }
    list_monitors(dump, None);
    Ok(())
}

pub(crate) fn print_thread_dump(thread: &Thread) -> Result<()> {
    let others: Vec<Local> = threads::all(thread).into_iter().filter(|&other| Some(other) != thread.object()).collect();
    let states = thread_state::of_threads(thread, &others)?;
    let mut dump = String::from("Full thread dump Cortado:\n");
    states.iter().try_for_each(|state| describe(thread, state, &mut dump))?;
    for state in thread_state::deadlocked(&states, true) {
        let (name, owner) = (name_of(thread, Some(state.object)), name_of(thread, state.owner));
        let _ = write!(dump, "\nDeadlock: \"{name}\" waits for a lock that \"{owner}\" holds");
    }
    eprintln!("{dump}");
    Ok(())
}
