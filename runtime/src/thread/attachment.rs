//! The tie between an OS thread and the VM.

use std::mem::MaybeUninit;
use std::ops::Deref;

use super::safepoint::State;
use super::{CURRENT, Thread, limits};
use crate::{arch, vm};

/// Makes the OS thread that creates it a VM thread, running at first, until it is dropped.
pub struct Attachment(Box<Thread>);

/// Compiled code leaves null checks to `SIGSEGV`, which would end the process if the thread's creator had blocked it.
fn accept_faults() {
    let mut faults = MaybeUninit::uninit();
    // SAFETY: the first call initialises the set.
    unsafe {
        libc::sigemptyset(faults.as_mut_ptr());
        libc::sigaddset(faults.as_mut_ptr(), libc::SIGSEGV);
        libc::pthread_sigmask(libc::SIG_UNBLOCK, faults.as_ptr(), std::ptr::null_mut());
    }
}

impl Attachment {
    pub(super) fn new(stack_size: usize) -> Self {
        accept_faults();
        let attachment = Self(Box::new(Thread::new(stack_size)));
        attachment.restore_limits();
        CURRENT.set(&*attachment);
        vm().threads.add(&attachment);
        attachment
    }

    /// Attaches a thread that native code started, and fits the limits to the stack that it has.
    pub fn of_foreign_thread() -> Self {
        let (mut attributes, mut bottom, mut size) = (MaybeUninit::uninit(), std::ptr::null_mut(), 0);
        // SAFETY: the attributes are used only if the first call has initialised them.
        unsafe {
            if libc::pthread_getattr_np(libc::pthread_self(), attributes.as_mut_ptr()) == 0 {
                libc::pthread_attr_getstack(attributes.as_ptr(), &mut bottom, &mut size);
                libc::pthread_attr_destroy(attributes.as_mut_ptr());
            }
        }
        let room = arch::stack_pointer() - bottom as usize;
        Self::new(limits::stack_size_within(room).min(vm().config.stack_size))
    }

    /// Goes back to native code, as [`Thread::in_native`] would.
    pub fn leave_vm(&self) {
        self.pause(State::Native);
    }

    pub fn enter_vm(&self) {
        self.resume();
    }
}

impl Deref for Attachment {
    type Target = Thread;

    fn deref(&self) -> &Thread {
        &self.0
    }
}

impl Drop for Attachment {
    fn drop(&mut self) {
        self.resume();
        vm().threads.remove(self);
        CURRENT.set(std::ptr::null());
    }
}
