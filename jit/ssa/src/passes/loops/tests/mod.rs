//! What each pass makes of a typical loop.

mod evaluate;
mod random;

use insta::assert_snapshot;

use crate::Reason;
use crate::passes::*;
use crate::testing::{MockVm, optimize};

/// `for (i = 0; i < limit; i += step) body`, where the body gives the next `sum` as `result`.
fn counted(limit: &str, step: &str, body: &str) -> String {
    format!(
        "entry(p: Ref, a: Ref, n: Int, k: Int):
            Jump 0, 0 -> head
        head(i: Int, sum: Int) x20:
            Checkpoint [i, sum]
            Poll
            Branch Lt i, {limit} -> body -> exit
        body x19:
            {body}
            next = IAdd i, {step}
            Jump next, result -> head
        exit:
            Return sum"
    )
}

/// Adds `a[index]` to the sum.
fn add_element(index: &str) -> String {
    format!(
        "index = {index}
        Guard(throw) Ne a, null
        length = Length a
        Guard(throw) Below index, length
        element = LoadElement(Int) a, index
        result = IAdd sum, element"
    )
}

const ADD_FIELD: &str = "
    Guard(throw) Ne p, null
    field = Load(Point+8) p
    scaled = IMul field, k
    result = IAdd sum, scaled";

#[test]
fn invariant_guards_and_loads_are_hoisted_behind_an_entry_test() {
    assert_snapshot!(optimize(&[ENTRY_TESTS, HOISTING], &counted("n", "1", ADD_FIELD)));
}

#[test]
fn a_load_stays_behind_the_branch_that_shows_its_class() {
    let body = "
            Branch Instance(Point, Fails) p -> point -> other
        point x18:
            field = Load(Point+8) p
            Jump field -> latch
        other:
            Jump sum -> latch
        latch(result: Int) x19:";
    assert_snapshot!(optimize(&[HOISTING], &counted("n", "1", body)));
}

#[test]
fn a_load_that_the_loop_may_overwrite_stays() {
    let body = format!("{ADD_FIELD}\nStore(Point+8) a, i");
    assert_snapshot!(optimize(&[HOISTING], &counted("n", "1", &body)));
}

#[test]
fn a_guard_that_has_failed_when_hoisted_is_peeled_instead() {
    let vm = MockVm { failed: vec![Reason::HoistedCheck] };
    assert_snapshot!(vm.optimize(&[HOISTING, PEELING], &counted("n", "1", ADD_FIELD)));
}

#[test]
fn the_counter_is_checked_against_its_limit() {
    assert_snapshot!(optimize(&[HOISTING, RANGE_CHECKS], &counted("n", "k", &add_element("IAdd i, 0"))));
}

#[test]
fn a_scaled_index_is_checked_at_both_ends() {
    assert_snapshot!(optimize(&[HOISTING, RANGE_CHECKS], &counted("n", "2", &add_element("IMul i, k"))));
}

#[test]
fn a_few_iterations_become_straight_code() {
    assert_snapshot!(optimize(&[FLATTENING], &counted("3", "1", &add_element("IAdd i, 0"))));
}

#[test]
fn an_unrolled_loop_polls_and_tests_once_at_the_bottom() {
    let passes = [HOISTING, RANGE_CHECKS, DROP_CHECKPOINTS, UNROLLING, ROTATION];
    assert_snapshot!(optimize(&passes, &counted("n", "1", &add_element("IAdd i, 0"))));
}

#[test]
fn arrays_that_may_overlap_are_compared_in_front_of_a_vector_loop() {
    let body = "
        element = LoadElement(Int) a, i
        scaled = IMul element, k
        index = IAdd i, 1
        StoreElement(Int) p, index, scaled
        result = IAdd sum, 2";
    assert_snapshot!(optimize(&[DROP_CHECKPOINTS, VECTORIZATION], &counted("n", "1", body)));
}

#[test]
fn an_invariant_divisor_is_inverted_once() {
    assert_snapshot!(optimize(&[DIVISION], &counted("n", "1", "product = IMul sum, i\nresult = IRem product, k")));
}

#[test]
fn a_branch_on_an_invariant_chooses_between_two_loops() {
    let body = "
            Branch Eq k, 0 -> add -> multiply
        add x9.5:
            added = IAdd sum, i
            Jump added -> latch
        multiply x9.5:
            multiplied = IMul sum, i
            Jump multiplied -> latch
        latch(result: Int) x19:";
    assert_snapshot!(optimize(&[UNSWITCHING], &counted("n", "1", body)));
}

#[test]
fn a_test_for_the_first_iteration_leaves_the_loop() {
    let body = "
            Branch Eq i, 0 -> first -> later
        first x1:
            Jump k -> latch
        later x18:
            multiplied = IMul sum, i
            Jump multiplied -> latch
        latch(result: Int) x19:";
    assert_snapshot!(optimize(&[FIRST_ITERATION], &counted("n", "1", body)));
}

#[test]
fn a_poll_goes_only_from_a_loop_that_is_known_to_be_short() {
    let body = "result = IAdd sum, i";
    assert_snapshot!(optimize(&[POLLS, CLEAN_UP], &counted("n", "2", body)));
    let vm = MockVm { failed: vec![Reason::LongLoop] };
    let polls = ["100", "1000000", "n"].map(|limit| vm.optimize(&[POLLS], &counted(limit, "1", body)).contains("Poll"));
    assert_eq!(polls, [false, true, true]);
}

#[test]
fn a_constant_table_is_loaded_once() {
    let body = "element = LoadElement(Int) <Int[]>, i\nresult = LoadElement(Int) <Int[]>, element";
    assert_snapshot!(optimize(&[LOOP_REGISTERS], &counted("n", "1", body)));
}
