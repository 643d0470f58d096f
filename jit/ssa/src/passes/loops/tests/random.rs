//! Random loops give the same results and exceptions with and without the passes, for bounds at the edges too.

use fastrand::Rng;

use super::evaluate::{Heap, Outcome, evaluate};
use crate::passes::{DIVISION, OPTIMIZED};
use crate::testing::{MockVm, parse};
use crate::{BinaryOp, Reason};

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

/// A loop over `i`, in which `j` and `sum` change too, inside one over `round`. Each iteration stores.
fn program(rng: &mut Rng) -> String {
    let (conditions, steps) =
        pick(rng, &[(["Lt", "Le", "Ne"], ["1", "2", "3"]), (["Gt", "Ge", "Ne"], ["-1", "-2", "-7"])]);
    let condition = pick(rng, &conditions);
    let step = pick(rng, &[steps[0], steps[0], steps[1], steps[2], "s", "1073741824"]);
    let (start, limit) = (pick(rng, &["m", "m", "0", "5", "round"]), pick(rng, &["n", "n", "0", "6", "j", "size"]));
    let access = |rng: &mut Rng, name: &str| {
        let (array, variable) = (pick(rng, &["a", "b"]), pick(rng, &["i", "i", "i", "j", "round", "k"]));
        let (scale, offset) =
            (pick(rng, &["1", "1", "1", "2", "-1", "s"]), pick(rng, &["0", "0", "0", "1", "-1", "k"]));
        let extra = pick(rng, &["Lt", "Le", "Gt", "Ge", "Below"]);
        let extra = if rng.u8(..4) == 0 { format!("Guard(throw) {extra} {name}, k") } else { String::new() };
        format!(
            "scaled = IMul {variable}, {scale}
            {name} = IAdd scaled, {offset}
            {extra}
            Guard(throw) Ne {array}, null
            length = Length {array}
            Guard(throw) Below {name}, length
            {name}_value = LoadElement(Int) {array}, {name}"
        )
    };
    let test = |value| match condition {
        "Ne" if step == "2" => {
            format!("Guard(throw) Lt {value}, {limit}\nBranch Ne sum, 77 -> stay -> exit\nstay x200:")
        }
        _ => format!("Branch {condition} {value}, {limit} -> stay -> exit\nstay x200:"),
    };
    let (top, bottom) = if rng.u8(..4) == 0 { (String::new(), test("next")) } else { (test("i"), String::new()) };
    let first = access(rng, "x");
    let (arm, addend) = if rng.bool() { (access(rng, "y"), "y_value") } else { (String::new(), "i") };
    let (split, slope) = (pick(rng, &["i", "x_value", "k"]), pick(rng, &["-1", "1", "0", "s"]));
    let choice = if rng.u8(..3) == 0 {
        format!("{} i, {start}", pick(rng, &["Eq", "Ne", "Gt", "Ge", "Lt", "Below"]))
    } else {
        format!("Gt {split}, 3")
    };
    format!(
        "entry(a: Ref, b: Ref, log: Ref, m: Int, n: Int, k: Int, s: Int, size: Int):
            Jump 0, 0 -> outer
        outer(round: Int, total: Int) x4:
            Checkpoint [a, b, log, m, n, k, s, size, round, total]
            Branch Lt round, 2 -> enter -> done
        enter x3:
            Jump {start}, n, total -> head
        head(i: Int, j: Int, sum: Int) x203:
            Checkpoint [a, b, log, m, n, k, s, size, round, i, j, sum]
            Poll
            {top}
            {first}
            StoreElement(Int) log, 0, i
            product = IMul sum, 31
            mixed = IAdd product, x_value
            Branch {choice} -> yes -> no
        yes x100:
            {arm}
            more = IXor mixed, {addend}
            Jump more -> latch
        no x100:
            Jump mixed -> latch
        latch(result: Int) x200:
            next = IAdd i, {step}
            other = IAdd j, {slope}
            {bottom}
            Jump next, other, result -> head
        exit x3:
            left = IAdd sum, i
            later = IAdd round, 1
            Jump later, left -> outer
        done:
            Return total"
    )
}

/// A loop that computes elements from others, of arrays that may be the same.
fn element_wise_program(rng: &mut Rng) -> String {
    let (start, test, step) = pick(rng, &[("4", "Lt i, n", 1), ("m", "Le i, n", 1), ("n", "Ge i, 4", -1)]);
    let mut access = |name: &str| {
        let (array, offset) = (pick(rng, &["a", "b"]), pick(rng, &["0", "0", "1", "-1", "3", "-4", "k"]));
        let check = format!("{name} = IAdd i, {offset}\nlength = Length {array}\nGuard(throw) Below {name}, length");
        (check, format!("{array}, {name}"))
    };
    let [(check_x, x), (check_y, y), (check_z, z)] = ["x", "y", "z"].map(&mut access);
    let last = pick(rng, &["IAdd shifted, right", "IMul right, k", "IXor shifted, i", "IAdd s, 0", "ISub x, right"]);
    let (combine, then) = (pick(rng, &["IAdd", "IXor", "IMax", "ISub"]), pick(rng, &["IAdd", "IAdd", "IMax"]));
    let (term, kept) = (pick(rng, &["left", "result", "slope", "total"]), pick(rng, &["partial", "further", "k"]));
    format!(
        "entry(a: Int[]!, b: Ref, log: Ref, m: Int, n: Int, k: Int, s: Int, size: Int):
            Guard(throw) Ne b, null
            Jump {start}, m -> head
        head(i: Int, total: Int) x40:
            Checkpoint [a, b, n, k, s, i, total]
            Branch {test} -> body -> exit
        body x39:
            {check_x}
            left = LoadElement(Int) {x}
            shifted = IShl left, s
            {check_y}
            right = LoadElement(Int) {y}
            result = {last}
            {check_z}
            StoreElement(Int) {z}, result
            next = IAdd i, {step}
            slope = IMul i, s
            partial = {combine} total, {term}
            further = {then} right, partial
            Jump next, {kept} -> head
        exit:
            both = IXor i, total
            Return both"
    )
}

/// A loop that stores what an inner one has computed from arrays, which may be the same as its target.
fn nested_sum_program(rng: &mut Rng) -> String {
    let (source, target) = (pick(rng, &["a", "b"]), pick(rng, &["a", "b", "log"]));
    let (first, limit) = (pick(rng, &["0", "0", "m", "row"]), pick(rng, &["size", "size", "n", "row", "seed"]));
    let (index, slot) = (pick(rng, &["IAdd i, 0", "IAdd i, row", "IAnd sum, 3"]), pick(rng, &["row", "row", "0"]));
    let start = pick(rng, &["IAdd row, 0", "IAdd seed, 1", "IAdd s, 0", "IAdd total, 1"]);
    let addend = pick(rng, &["element", "mixed"]);
    let early_exit = "Branch Ne element, k -> on -> exit\nexit x9:\nJump i -> store\non x3900:";
    let stop = pick(rng, &["", early_exit, "Guard(throw) Ne element, k"]);
    format!(
        "entry(a: Int[]!, b: Ref, log: Int[]!, m: Int, n: Int, k: Int, s: Int, size: Int):
            Guard(throw) Ne b, null
            Jump 0, 0 -> outer
        outer(row: Int, total: Int) x40:
            Checkpoint [a, b, log, m, n, k, s, size, row, total]
            Branch Lt row, size -> enter -> done
        enter x39:
            rows = Length a
            Guard(throw) Below row, rows
            seed = LoadElement(Int) a, row
            start = {start}
            Jump {first}, start -> head
        head(i: Int, sum: Int) x4000:
            Checkpoint [a, b, log, m, n, k, s, size, row, total, seed, i, sum]
            Poll
            Branch Lt i, {limit} -> body -> leave
        body x3960:
            index = {index}
            length = Length {source}
            Guard(throw) Below index, length
            Guard(throw) Below i, 60
            element = LoadElement(Int) {source}, index
            {stop}
            product = IMul sum, 31
            skewed = IAdd row, element
            squared = IMul skewed, skewed
            halved = IDiv squared, 2
            mixed = IXor halved, seed
            result = IAdd product, {addend}
            next = IAdd i, 1
            Jump next, result -> head
        leave x30:
            Jump sum -> store
        store(value: Int) x39:
            room = Length {target}
            Guard(throw) Below {slot}, room
            StoreElement(Int) {target}, {slot}, value
            later = IAdd row, 1
            more = IXor total, value
            Jump later, more -> outer
        done:
            Return total"
    )
}

/// Checks programs from a generator, and says how many of them print as changed.
fn compare(count: u64, generate: fn(&mut Rng) -> String, has_changed: impl Fn(&str) -> bool) -> usize {
    let check = |seed| {
        let rng = &mut Rng::with_seed(seed);
        let text = generate(rng);
        let failed = [Reason::HoistedCheck, Reason::LoopRange, Reason::LongLoop]
            .into_iter()
            .filter(|_| rng.u8(..6) == 0)
            .collect();
        let vm = MockVm { failed };
        let (original, graph) = (parse(&text), vm.run(OPTIMIZED, &text));
        for _ in 0..60 {
            let size = pick(rng, &[0, 7, 20, 40]);
            let int = |rng: &mut Rng| match rng.u8(..10) {
                0 => i32::MAX - rng.i32(0..9),
                1 => i32::MIN + rng.i32(0..9),
                2..6 => rng.i32(-2..4),
                _ => size + rng.i32(-2..2),
            };
            let ints = [int(rng), int(rng), int(rng), int(rng), size].map(|int| u64::from(int as u32));
            let args: Vec<u64> = [1, pick(rng, &[0, 1, 2, 2, 2]), 3].into_iter().chain(ints).collect();
            let arrays =
                [size + pick(rng, &[0, 6]), 90, 1].map(|length| (0..length).map(|_| rng.u64(..8)).collect()).into();
            let [expected, actual] = [&original, &graph].map(|graph| {
                let mut heap = Heap { arrays: Vec::clone(&arrays), stores: 0 };
                (evaluate(graph, &original, &args, &mut heap), heap)
            });
            assert_eq!(actual, expected, "seed {seed}, arguments {ints:?}\n{text}\n{}", graph.print(&vm));
        }
        graph.print(&vm)
    };
    (0..count).map(check).filter(|printed| has_changed(printed)).count()
}

#[test]
fn nested_loops_keep_their_meaning() {
    assert!(compare(600, program, |graph| graph.contains("loop-range")) > 100);
}

#[test]
fn vector_loops_keep_their_meaning() {
    assert!(compare(900, element_wise_program, |graph| graph.contains("Vector")) > 100);
}

#[test]
fn interleaved_loops_keep_their_meaning() {
    assert!(compare(400, nested_sum_program, |graph| graph.matches("StoreElement").count() >= 5) > 60);
}

#[test]
fn division_by_an_invariant_is_exact() {
    let rng = &mut Rng::with_seed(1);
    let edge = |rng: &mut Rng| {
        let near = pick(rng, &[0, 1, -1, 3, -7, 1_000_000_007i32]) << pick(rng, &[0, 0, 1, 5, 16, 30, 31]);
        near.wrapping_add(rng.i32(-1..2))
    };
    for op in [BinaryOp::IDiv, BinaryOp::IRem] {
        let text = format!(
            "entry(n: Int, d: Int):
                Jump n, 0 -> head
            head(x: Int, again: Int) x50:
                y = {op:?} x, d
                Branch Eq again, 0 -> exit -> latch
            latch x49:
                Jump y, 1 -> head
            exit:
                Return y"
        );
        let graph = MockVm::default().run(&[DIVISION], &text);
        for _ in 0..20_000 {
            let (dividend, divisor) = (edge(rng), Some(edge(rng)).filter(|&divisor| divisor != 0).unwrap_or(10));
            let multiple = dividend.wrapping_sub(dividend.wrapping_rem(divisor));
            let args =
                [pick(rng, &[dividend, multiple, multiple.wrapping_sub(1)]), divisor].map(|it| (it as u32).into());
            let result = evaluate(&graph, &graph, &args, &mut Heap { arrays: Vec::new(), stores: 0 });
            assert_eq!(result, Outcome::Returned(op.eval(args)), "{op:?} {args:x?}");
        }
    }
}
