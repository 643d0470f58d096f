use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::{Counter, check};
use crate::sync::lock_word::RESERVED;
use crate::{Exception, Local, Thread, Thrown, vm};

/// The ways in which an unlocked object's header can start out.
#[derive(Clone, Copy)]
enum Start {
    Unreservable,
    Reserved,
    Hashed,
}

/// Runs `one` and `other` on two threads, with a lock that `one`'s thread has prepared and data for it to protect.
fn contend<A: 'static, B: 'static>(
    start: Start,
    one: fn(&Thread, Local, Counter) -> A,
    other: fn(&Thread, Local, Counter) -> B,
    verdict: fn(A, B, u32),
) {
    check(move || {
        let (lock, data, first, second) = (Local::new(), Counter::new(), Thread::attach(), Thread::attach());
        first.in_vm(|| match start {
            Start::Unreservable => {}
            Start::Reserved => {
                lock.get().hub().lock_bias.store(RESERVED, Relaxed);
                first.synchronized(lock, || Ok(())).unwrap();
            }
            Start::Hashed => _ = first.identity_hash(lock),
        });
        let second = second.run(move |thread| other(thread, lock, data));
        let first = first.in_vm(|| one(first, lock, data));
        let second = second.join().unwrap();
        verdict(first, second, data.get());
    });
}

fn increment(thread: &Thread, lock: Local, data: Counter) {
    thread.monitor_enter(lock);
    data.bump();
    thread.poll();
    assert!(thread.holds_lock(lock));
    thread.monitor_exit(lock).unwrap();
}

fn deflate(thread: &Thread) {
    thread.stop_world(|_| vm().monitors.deflate_idle());
}

#[test]
fn a_lock_excludes() {
    for start in [Start::Unreservable, Start::Reserved, Start::Hashed] {
        contend(start, increment, increment, |(), (), count| assert_eq!(count, 2));
    }
}

#[test]
fn revoking_keeps_the_count() {
    let nested = |thread: &Thread, lock, data: Counter| {
        thread.monitor_enter(lock);
        increment(thread, lock, data);
        data.bump();
        thread.monitor_exit(lock).unwrap();
        thread.monitor_exit(lock)
    };
    contend(Start::Reserved, nested, increment, |surplus, (), count| {
        assert_eq!((surplus, count), (Err(Thrown(Exception::IllegalMonitorState)), 3));
    });
}

#[test]
fn a_monitor_in_use_is_not_deflated() {
    let then_deflate = |thread: &Thread, lock, data| {
        increment(thread, lock, data);
        deflate(thread);
    };
    contend(Start::Hashed, increment, then_deflate, |(), (), count| assert_eq!(count, 2));
}

#[test]
fn an_object_has_one_hash() {
    let locked = |thread: &Thread, lock, _| {
        let hash = thread.synchronized(lock, || Ok(thread.identity_hash(lock))).unwrap();
        deflate(thread);
        [hash, thread.identity_hash(lock)]
    };
    for start in [Start::Unreservable, Start::Reserved] {
        contend(
            start,
            locked,
            |thread, lock, _| thread.identity_hash(lock),
            |one, other, _| assert_eq!(one, [other; 2]),
        );
    }
}

fn notify(thread: &Thread, lock: Local, data: Counter) {
    thread.monitor_enter(lock);
    data.bump();
    thread.notify(lock, false).unwrap();
    thread.monitor_exit(lock).unwrap();
}

#[test]
fn no_notification_is_lost() {
    let wait = |thread: &Thread, lock, data: Counter| {
        thread.synchronized(lock, || if data.get() == 0 { thread.wait(lock, None).map(|()| data.get()) } else { Ok(1) })
    };
    contend(Start::Reserved, wait, notify, |seen, (), _| assert_eq!(seen, Ok(1)));
}

/// The first wait may end both ways at once. That must not wake the second.
#[test]
fn a_late_notification_is_not_kept() {
    let wait_twice = |thread: &Thread, lock, data: Counter| {
        thread.monitor_enter(lock);
        thread.wait(lock, Some(Duration::ZERO)).unwrap();
        let before = data.get();
        if before < 2 {
            thread.wait(lock, None).unwrap();
            assert!(data.get() > before);
        }
        thread.monitor_exit(lock).unwrap();
    };
    let notify_twice = |thread: &Thread, lock, data| (0..2).for_each(|_| notify(thread, lock, data));
    contend(Start::Hashed, wait_twice, notify_twice, |(), (), count| assert_eq!(count, 2));
}

#[test]
fn an_interrupt_ends_a_wait_with_the_lock_held() {
    check(|| {
        let (lock, waiter) = (Local::new(), Thread::attach());
        let outcome = waiter.run(move |thread| thread.synchronized(lock, || thread.wait(lock, None)));
        waiter.interrupt();
        assert_eq!(outcome.join().unwrap(), Err(Thrown(Exception::Interrupted)));
    });
}

#[test]
fn no_permit_is_lost() {
    check(|| {
        let (data, parker) = (Counter::new(), Thread::attach());
        let seen = parker.run(move |thread| {
            thread.park(None);
            data.get()
        });
        data.bump();
        parker.signals().unpark();
        assert_eq!(seen.join().unwrap(), 1);
    });
}

#[test]
fn no_sleeper_is_forgotten() {
    check(|| {
        let (lock, data, threads) = (Local::new(), Counter::new(), [(); 3].map(|()| Thread::attach()));
        let [holder, others @ ..] = threads;
        holder.in_vm(|| {
            holder.identity_hash(lock);
            holder.monitor_enter(lock);
        });
        let others = others.map(|other| other.run(move |thread| increment(thread, lock, data)));
        holder.in_vm(|| holder.monitor_exit(lock).unwrap());
        others.into_iter().for_each(|other| other.join().unwrap());
        assert_eq!(data.get(), 2);
    });
}
