//! Checks the runtime's protocols between threads by trying their interleavings, and the stale reads that a weakly
//! ordered machine allows.
//!
//! The protocols are the runtime's own source files. Here they are compiled against loom's [`primitives`], and against
//! [`stand_ins`] for the rest of the VM. Data that a protocol protects is in loom's cells, so any access that the
//! protocol does not order is a failure, as is a deadlock or a wait that never ends.

#![cfg(test)]

mod checks;
mod primitives;
mod stand_ins;

#[path = "../../src/link/init_lock.rs"]
mod init_lock;
#[path = "../../src/link/race_cell.rs"]
mod race_cell;
#[expect(dead_code, reason = "only the rest of the VM uses some of it")]
#[path = "../../src/sync/mod.rs"]
mod sync;
mod thread;

use stand_ins::{Exception, Fault, Global, Local, Result, Thrown, fatal, host, memory, object, vm};
use thread::Thread;
