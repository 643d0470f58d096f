use crate::passes::{CLEAN_UP, ESCAPE_ANALYSIS};
use crate::testing::optimize;

/// Declares a test that compares the pass's result with a snapshot.
macro_rules! cases {
    ($($name:ident $graph:literal)*) => {$(
        #[test]
        fn $name() {
            insta::assert_snapshot!(optimize(&[ESCAPE_ANALYSIS, CLEAN_UP], $graph));
        }
    )*};
}

cases! {
    fields_locks_and_tests_need_no_object "
        entry(x: Int, other: Ref):
            p = New(Pixel)
            Lock p
            Store(Point+8) p, x
            Guard(throw) Instance(Point, Fails) p
            Guard(throw) Ne p, other
            owned = Unlock p
            Guard(throw) Ne owned, 0
            a = Load(Point+8) p
            b = Load(Point+12) p
            sum = IAdd a, b
            Return sum"

    elements_are_truncated "
        entry(x: Int):
            bytes = NewArray(Byte[]) 2
            StoreElement(Byte) bytes, 1, x
            y = LoadElement(Byte) bytes, 1
            Return y"

    an_unknown_index_needs_the_array "
        entry(i: Int):
            ints = NewArray(Int[]) 2
            StoreElement(Int) ints, 1, 7
            y = LoadElement(Int) ints, i
            Return y"

    an_object_is_allocated_and_locked_only_where_it_escapes "
        entry(x: Int):
            p = New(Point)
            Store(Point+8) p, x
            Lock p
            Branch Lt x, 0 -> rare -> usual
        rare() x0.1:
            Call p
            Return 0
        usual() x0.9:
            y = Load(Point+8) p
            Return y"

    a_state_has_one_node_for_each_object "
        entry(x: Int):
            inner = New(Point)
            outer = New(Point)
            Store(Point+8) inner, x
            Store(Point+16) outer, inner
            Guard(untaken-path) Lt x, 0 [outer, inner, outer]
            Return x"

    a_sum_in_a_loop_is_carried_by_its_fields "
        entry(n: Int):
            zero = New(Point)
            Jump zero, 0 -> header
        header(sum: Point!, i: Int) x100:
            Checkpoint [sum, i]
            Branch Lt i, n -> body -> done
        body() x99:
            x = Load(Point+8) sum
            y = IAdd x, i
            next = New(Point)
            Store(Point+8) next, y
            j = IAdd i, 1
            Jump next, j -> header
        done:
            Return sum"

    objects_that_are_shared_on_one_path_only_do_not_merge "
        entry(x: Int):
            a = New(Point)
            Branch Lt x, 0 -> same -> other
        same() x0.5:
            Jump a -> merge
        other() x0.5:
            b = New(Point)
            Jump b -> merge
        merge(p: Point!):
            Store(Point+8) p, 1
            y = Load(Point+8) a
            Return y"

    an_object_that_escapes_in_a_loop_is_real_before_it "
        entry(n: Int):
            p = New(Point)
            Jump 0 -> header
        header(i: Int) x100:
            Store(Point+8) p, i
            Branch Lt i, n -> body -> done
        body() x99:
            Call p
            j = IAdd i, 1
            Jump j -> header
        done:
            Return i"

    a_box_is_compared_through_the_cache "
        entry(x: Int, key: Ref):
            boxed = Box x
            Guard(untaken-path) Ne key, boxed [boxed]
            method = LoadHub(4) boxed
            Return method"

    a_cycle_escapes "
        entry(x: Int):
            p = New(Point)
            q = New(Point)
            Store(Point+16) p, q
            Store(Point+16) q, p
            Guard(untaken-path) Lt x, 0 [p]
            Return x"

    an_object_may_refer_to_itself "
        entry(x: Int):
            p = New(Point)
            Store(Point+16) p, p
            Store(Point+8) p, x
            same = Load(Point+16) p
            y = Load(Point+8) same
            Branch Lt y, 0 -> rare -> usual
        rare() x0.1:
            Call same
            Return 0
        usual() x0.9:
            Return y"

    an_allocation_with_a_handler_is_removed_but_never_moved "
        entry(x: Int):
            local = New(Point)
            Catch -> second -> failed
        second:
            shared = New(Point)
            Catch -> test -> failed_too
        test:
            Store(Point+8) local, x
            Branch Lt x, 0 -> rare -> usual
        rare() x0.1:
            Call shared
            Return 0
        usual() x0.9:
            Return 1
        failed() x0:
            Return 2
        failed_too() x0:
            Return 3"
}

#[test]
fn a_second_run_describes_what_the_first_left_inside_a_state() {
    let mut graph = crate::testing::parse(
        "entry(x: Int):
            inner = New(Point)
            outer = New(Point)
            Store(Point+16) outer, inner
            Call inner
            Guard(untaken-path) Lt x, 0 [outer, inner]
            Return x",
    );
    let vm = crate::testing::MockVm::default();
    (ESCAPE_ANALYSIS.run)(&mut graph, &vm);
    let entry = graph.entry;
    graph.blocks[entry].nodes.retain(|&node| !matches!(graph.nodes[node].op, crate::Op::Call(_)));
    (ESCAPE_ANALYSIS.run)(&mut graph, &vm);
    assert_eq!(crate::validate(&graph), Ok(()));
    insta::assert_snapshot!(graph.print(&vm));
}
