//! Samples the threads that use the processor. Until [`start`] is called, nothing here runs.
//!
//! A stack can be walked only at a safepoint, but blaming the next safepoint would hide every inlined method. So a
//! sample is taken in two steps. A timer's signal notes the exact addresses in the innermost compiled activation, and
//! trips the thread's limits. At its next poll the thread adds the rest of its stack, and hands the sample over.
//!
//! A thread shares its [`Slot`] only with its own signal handler, which fills the slot only while `ticks` is 0.

use std::ffi::c_void;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, AtomicU32, AtomicUsize, Ordering};
use std::time::Duration;
use std::{io, ptr};

use crate::arch::Interruption;
use crate::stack::{Activation, FrameRecord, JavaFrame, Tier};
use crate::{MethodRef, Thread};

/// Threads with higher ids are not sampled.
const MAX_THREADS: usize = 1024;
const MAX_ADDRESSES: usize = 128;
const MAX_FRAMES: usize = 256;
/// How many words of a routine's stack are searched for the address that it returns to.
const ROUTINE_WORDS: usize = 1024;

/// What a thread was doing at one or more ticks of the timer.
pub struct Sample {
    pub ticks: u32,
    /// An address in the current instruction of each compiled frame on top of the stack, innermost first.
    pub addresses: Vec<usize>,
    /// Whether the innermost of those frames was waiting for a routine of the VM.
    pub in_routine: bool,
    /// The frames below those, innermost first, as of the next safepoint.
    pub frames: Vec<JavaFrame>,
}

struct Slot {
    ticks: AtomicU32,
    /// The address of the native method that was running, or 0.
    native: AtomicU32,
    in_routine: AtomicBool,
    length: AtomicUsize,
    addresses: [AtomicUsize; MAX_ADDRESSES],
}

struct Sampler {
    slots: Box<[Slot]>,
    is_compiled_code: fn(usize) -> bool,
    sink: Box<dyn Fn(Sample) + Send + Sync>,
}

static SAMPLER: OnceLock<Sampler> = OnceLock::new();

/// Samples once for each `interval` of processor time, or as nearly so as the kernel's clock allows.
/// `is_compiled_code` is called in a signal handler. `sink` runs on the sampled thread, and must not run Java.
pub fn start(
    interval: Duration,
    is_compiled_code: fn(usize) -> bool,
    sink: impl Fn(Sample) + Send + Sync + 'static,
) -> io::Result<()> {
    // SAFETY: a slot is made of atomic integers and flags, for which zero is a value.
    let slots = unsafe { Box::new_zeroed_slice(MAX_THREADS).assume_init() };
    let sampler = Sampler { slots, is_compiled_code, sink: Box::new(sink) };
    SAMPLER.set(sampler).map_err(|_| io::Error::from(io::ErrorKind::AlreadyExists))?;

    let every = libc::timeval { tv_sec: interval.as_secs() as _, tv_usec: interval.subsec_micros().into() };
    let timer = libc::itimerval { it_interval: every, it_value: every };
    // SAFETY: a zeroed action blocks no signals, and the handler neither allocates nor locks.
    let has_started = unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        action.sa_sigaction = on_tick as *const () as usize;
        action.sa_flags = libc::SA_SIGINFO | libc::SA_RESTART;
        libc::sigaction(libc::SIGPROF, &action, ptr::null_mut()) == 0
            && libc::setitimer(libc::ITIMER_PROF, &timer, ptr::null_mut()) == 0
    };
    if has_started { Ok(()) } else { Err(io::Error::last_os_error()) }
}

extern "C" fn on_tick(_: i32, _: *mut libc::siginfo_t, context: *mut c_void) {
    let Some(sampler) = SAMPLER.get() else { return };
    // SAFETY: the kernel passes the interrupted state to a handler that was installed with `SA_SIGINFO`.
    let at = Interruption::of(unsafe { &*context.cast() });
    Thread::try_with_current(|thread| sampler.note(thread, at));
}

impl Sampler {
    fn note(&self, thread: &Thread, at: Interruption) -> Option<()> {
        let (activation, base) = thread.innermost_activation()?;
        let slot = self.slots.get(thread.id() as usize)?;
        if slot.ticks.fetch_add(1, Ordering::AcqRel) == 0 {
            let native = if let Activation::Native(method) = activation { method.address() } else { 0 };
            slot.native.store(native, Ordering::Relaxed);
            slot.length.store(0, Ordering::Relaxed);
            slot.in_routine.store(false, Ordering::Relaxed);
            if matches!(activation, Activation::Compiled) {
                self.note_compiled_frames(slot, at, base);
            }
        }
        thread.trip_limits();
        Some(())
    }

    /// The activation's frames lie between the stack pointer and `base`, and nothing else is read.
    fn note_compiled_frames(&self, slot: &Slot, at: Interruption, base: usize) {
        let holds = |address: usize| (at.stack_pointer..base).contains(&address) && address.is_multiple_of(8);
        // SAFETY: the word is on this thread's stack, in the part that is in use.
        let word = |address: usize| holds(address).then(|| unsafe { (address as *const usize).read_volatile() });
        let call_before = |address: usize| (self.is_compiled_code)(address).then(|| address - 1);
        let in_call = |address: usize| word(address).and_then(call_before);

        let mut places = slot.addresses.iter();
        let mut push = |address| {
            places.next()?.store(address, Ordering::Relaxed);
            Some(slot.length.fetch_add(1, Ordering::Relaxed))
        };
        let mut record = at.frame_pointer;
        if (self.is_compiled_code)(at.address) {
            push(at.address);
            // SAFETY: the signal has interrupted this thread, in compiled code.
            match unsafe { at.loose_return_address() }.map(call_before) {
                Some(Some(caller)) => _ = push(caller),
                Some(None) => return,
                None => {}
            }
        } else {
            // Routines keep no frame pointer. A stale address can mislead this search, but only to nearby code.
            let mut words = (at.stack_pointer..).step_by(size_of::<usize>()).take(ROUTINE_WORDS);
            let call = at.link_register.and_then(call_before).or_else(|| words.find_map(in_call));
            slot.in_routine.store(call.and_then(push).is_some(), Ordering::Relaxed);
            return;
        }
        while in_call(record + std::mem::offset_of!(FrameRecord, return_address)).and_then(&mut push).is_some() {
            record = word(record).unwrap_or(0);
        }
    }
}

impl Thread {
    /// Finishes the sample that the timer has begun, if there is one. The stack must be fit to walk.
    #[cold]
    pub(super) fn deliver_sample(&self) {
        if let Some((sampler, sample)) = SAMPLER.get().zip(self.take_sample()) {
            (sampler.sink)(sample);
        }
    }

    /// Claims the ticks that have not been delivered for work that the VM has just done on the present stack's behalf.
    pub fn claim_sample(&self) -> Option<Sample> {
        let ticks = self.take_sample()?.ticks;
        Some(Sample { ticks, addresses: Vec::new(), in_routine: true, frames: self.sampled_frames() })
    }

    fn sampled_frames(&self) -> Vec<JavaFrame> {
        self.java_frames().take(MAX_FRAMES).collect()
    }

    fn take_sample(&self) -> Option<Sample> {
        let slot = SAMPLER.get()?.slots.get(self.id() as usize).filter(|it| it.ticks.load(Ordering::Acquire) > 0)?;
        let noted = &slot.addresses[..slot.length.load(Ordering::Relaxed)];
        let addresses: Vec<usize> = noted.iter().map(|address| address.load(Ordering::Relaxed)).collect();
        // SAFETY: only `note` writes the field.
        let native = unsafe { MethodRef::from_address(slot.native.load(Ordering::Relaxed)) };
        let in_routine = slot.in_routine.load(Ordering::Relaxed);
        let ticks = slot.ticks.swap(0, Ordering::AcqRel);

        let mut frames = self.sampled_frames();
        // A method that is only being entered was not there at the tick.
        if frames.len() > 1 && frames[0].position.is_some_and(|position| position.index() == 0) {
            frames.remove(0);
        }
        if !addresses.is_empty() && !in_routine {
            frames.drain(..frames.iter().take_while(|frame| frame.tier != Tier::Interpreter).count());
        }
        if let Some(method) = native {
            frames.drain(..frames.iter().position(|frame| frame.method == method).map_or(0, |index| index + 1));
            frames.insert(0, JavaFrame { method, position: None, tier: Tier::Interpreter });
        }
        Some(Sample { ticks, addresses, in_routine, frames })
    }
}
