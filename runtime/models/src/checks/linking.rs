use super::{Counter, check};
use crate::init_lock::{Initialization, State};
use crate::race_cell::RaceCell;
use crate::vm;

/// Runs `body` on three threads, which it tells apart by an id.
fn race<T: 'static>(body: impl Fn(u32) -> T + Copy + 'static) -> [T; 3] {
    let others = [2, 3].map(|id| loom::thread::spawn(move || body(id)));
    let (own, [second, third]) = (body(1), others.map(|other| other.join().unwrap()));
    [own, second, third]
}

#[test]
fn one_thread_initialises_and_all_see_what_it_did() {
    for end in [State::Initialized, State::Erroneous] {
        check(move || {
            let (class, statics) = (vm().keep(Initialization::new(false)), Counter::new());
            let outcomes = race(move |id| {
                if class.state() == State::Initialized {
                    return (State::Initialized, statics.get());
                }
                class.finish_linking();
                match class.claim(id) {
                    State::Linked => {
                        assert_eq!(class.claim(id), State::Initializing, "a recursive request returns at once");
                        statics.bump();
                        class.finish(end);
                        (end, statics.get())
                    }
                    found => (found, statics.get()),
                }
            });
            assert_eq!(outcomes, [(end, 1); 3]);
        });
    }
}

#[test]
fn all_threads_take_the_first_answer() {
    check(|| {
        let entry = vm().keep(RaceCell::<(u32, loom::sync::atomic::AtomicU32)>::default());
        let outcomes = race(move |id| {
            let outcome = entry.get().map_or_else(|| entry.offer((id, id.into())), Err);
            let (Ok((winner, contents)) | Err((winner, contents))) = outcome;
            // SAFETY: nothing writes the answer. loom fails unless its making is ordered before this.
            assert_eq!(unsafe { contents.unsync_load() }, *winner);
            (*winner, outcome.is_ok())
        });
        assert_eq!(outcomes, [1, 2, 3].map(|id| (outcomes[0].0, id == outcomes[0].0)));
    });
}
