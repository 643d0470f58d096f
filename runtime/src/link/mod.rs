//! Linking and initialisation (JVMS 5.4, 5.5).
//!
//! A class gets its field offsets and dispatch tables when it is defined. Everything that Java code could observe
//! waits for first use: verification, resolution and initialisation. No VM-wide lock is held while Java code runs.

pub mod access;
mod call;
mod cause;
mod init_lock;
mod initialize;
pub(crate) mod layout;
pub mod lookup;
mod pool;
mod race_cell;
mod resolve;
mod verify;
pub(crate) mod vtable;

pub use call::{Dispatch, LinkedCall};
pub(crate) use init_lock::Initialization;
pub use init_lock::State;
pub use pool::{Entry, PoolCache, ResolvedConstant, ResolvedMethod};
pub(crate) use race_cell::RaceCell;
pub use resolve::FieldUse;
pub use vtable::interface_table;
