use std::sync::atomic::Ordering::Relaxed;

use loom::sync::atomic::AtomicBool;

use super::{Counter, check};
use crate::primitives::yield_now;
use crate::{Thread, vm};

/// Runs `mutate` while another thread collects `times` times. Both use the heap.
fn beside_a_collector(times: u32, mutate: fn(&Thread, Counter)) {
    check(move || {
        let (heap, mutator, collector) = (Counter::new(), Thread::attach(), Thread::attach());
        let mutator = mutator.run(move |thread| mutate(thread, heap));
        collector.in_vm(|| (0..times).for_each(|_| collector.stop_world(|_| heap.bump())));
        mutator.join().unwrap();
        assert_eq!(heap.get(), times + 2);
    });
}

#[test]
fn a_polling_thread_stays_stopped() {
    beside_a_collector(2, |thread, heap| {
        heap.bump();
        thread.poll();
        heap.bump();
    });
}

#[test]
fn a_thread_in_native_code_cannot_return_during_a_stop() {
    beside_a_collector(2, |thread, heap| {
        heap.bump();
        thread.in_native(|| ());
        heap.bump();
    });
}

#[test]
fn a_critical_region_holds_off_a_stop() {
    beside_a_collector(1, |thread, heap| {
        thread.enter_critical();
        thread.in_native(|| heap.bump());
        thread.exit_critical();
        heap.bump();
    });
}

#[test]
fn two_threads_that_ask_take_turns() {
    beside_a_collector(1, |thread, heap| {
        thread.stop_world(|_| heap.bump());
        heap.bump();
    });
}

#[test]
fn a_thread_can_start_and_end_during_a_stop() {
    check(|| {
        let (heap, collector) = (Counter::new(), Thread::attach());
        let visitor = loom::thread::spawn(move || Thread::visit(|_| heap.bump()));
        collector.in_vm(|| collector.stop_world(|_| heap.bump()));
        visitor.join().unwrap();
    });
}

/// The second request races with the restoring of the limits after the first.
#[test]
fn no_request_is_lost_on_a_loop() {
    check(|| {
        let (done, looper, requester) = (vm().keep(AtomicBool::new(false)), Thread::attach(), Thread::attach());
        let id = looper.id();
        let looper = looper.run(|thread| {
            while !done.load(Relaxed) {
                thread.poll();
                yield_now();
            }
        });
        requester.in_vm(|| [false, true].map(|is_last| requester.handshake(id, |_| done.store(is_last, Relaxed))));
        looper.join().unwrap();
    });
}
