//! qemu orders memory as its host does, so no program can show that a barrier is missing. These tests read the code.

use std::collections::BTreeMap;
use std::process::Command;
use std::sync::LazyLock;

use crate::support::{Program, Run};
use crate::{Traced, launcher};

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    Program::compile(
        r#"
        public class Main {
            static volatile int flag;
            volatile double ratio;
            volatile Object link;
            volatile byte small;
            static Object shared;

            record Frozen(int x) {}
            static class Plain { int x; }
            static class Late { static int value = 7; }

            static void write(Main m) { flag = 1; m.ratio = 2; m.link = m; m.small = -3; }
            static double read(Main m) { return flag + m.ratio + m.small + (m.link == null ? 0 : 10); }
            static void frozen(int x) { shared = new Frozen(x); }
            static void plain(int x) { Plain p = new Plain(); p.x = x; shared = p; }
            static void array(int x) { shared = new int[x & 7]; }
            static int unshared(int x) { return new Frozen(x).x; }
            static void lock(Object o) { synchronized (o) { shared = o; } }
            static int unresolved(boolean late) { return late ? Late.value : 0; }
            static void add(int[] a, int[] b) { for (int i = 0; i < a.length; i++) a[i] += b[i]; }

            public static void main(String[] args) {
                Main m = new Main();
                int[] a = new int[64];
                for (int i = 0; i < 30000; i++) {
                    write(m); read(m); frozen(i); plain(i); array(i); unshared(i); lock(m); unresolved(false); add(a, a);
                }
                System.out.println(read(m));
            }
        }"#,
    )
});

/// This processor has no single-instruction atomics, and caches that need all of their maintenance.
static RUN: LazyLock<Traced> =
    LazyLock::new(|| Traced::of(&PROGRAM, &[("QEMU_CPU", "cortex-a53"), ("QEMU_LOG", "in_asm,strace")]));

const TIERS: [&str; 2] = ["baseline", "optimized"];

fn instructions(tier: &str, method: &str) -> &'static [String] {
    &RUN.code.get(&format!("{tier} Main.{method}")).unwrap_or_else(|| panic!("{method} has no {tier} code")).1
}

fn mnemonic(instruction: &str) -> &str {
    instruction.split_whitespace().next().unwrap_or_default()
}

/// The mnemonics that start with one of `prefixes`, in order.
fn only<'a>(prefixes: &[&str], instructions: &'a [String]) -> Vec<&'a str> {
    let mnemonics = instructions.iter().map(|instruction| mnemonic(instruction));
    mnemonics.filter(|mnemonic| prefixes.iter().any(|prefix| mnemonic.starts_with(prefix))).collect()
}

#[test]
#[ignore = "needs qemu"]
fn compiled_volatile_accesses_acquire_and_release() {
    assert_eq!(RUN.stdout, "10.0\n");
    for tier in TIERS {
        assert_eq!(only(&["stlr"], instructions(tier, "write")), ["stlr", "stlr", "stlr", "stlrb"], "{tier}");
        assert_eq!(only(&["ldar"], instructions(tier, "read")), ["ldar", "ldar", "ldarb", "ldar"], "{tier}");
    }
}

#[test]
#[ignore = "needs qemu"]
fn a_patched_cell_is_acquired() {
    // The second is for the field, which may yet turn out to be volatile.
    assert_eq!(only(&["ldar"], instructions("baseline", "unresolved")), ["ldar", "ldar"]);
}

#[test]
#[ignore = "needs qemu"]
fn a_new_object_is_filled_and_fenced_before_it_is_shared() {
    for method in ["frozen", "plain", "array"] {
        // Slow paths follow the return. The last two stores before it are of the reference and of its card.
        let mut paths = instructions("optimized", method).split(|instruction| instruction == "ret");
        let stores = only(&["str", "stur", "dmb"], paths.next().unwrap());
        assert!(stores.ends_with(&["str", "dmb", "str", "strb"]), "{method}: {stores:?}");
        assert!(!only(&["dmb"], instructions("baseline", method)).is_empty(), "{method}");
    }
    assert_eq!(only(&["dmb"], instructions("baseline", "frozen")).len(), 2, "for the header, and for the final field");
    assert!(only(&["dmb"], instructions("optimized", "unshared")).is_empty());
}

#[test]
#[ignore = "needs qemu"]
fn a_compiled_lock_acquires_and_its_unlock_releases() {
    for tier in TIERS {
        // Each has a path for a thin lock, and then one that acquires a monitor's address and swaps its owner.
        let found = only(&["atomic_cas", "stlr", "ldar"], instructions(tier, "lock"));
        let swap = "atomic_cas_loop_32";
        assert!(found.starts_with(&[swap, "ldar", swap, "stlr", "ldar", swap]), "{tier}: {found:?}");
    }
}

#[test]
#[ignore = "needs qemu"]
fn a_vectorised_loop_uses_neon() {
    assert!(instructions("optimized", "add").iter().any(|it| mnemonic(it) == "add" && it.ends_with(".4s")));
}

#[test]
#[ignore = "needs qemu"]
fn caches_and_processors_are_synchronised_before_new_code_runs() {
    let find = |text: &str| RUN.log.lines().position(|line| line.contains(text)).unwrap_or_else(|| panic!("no {text}"));
    let first_entry = RUN.code.values().map(|&(address, _)| address).min().unwrap();
    let synchronize = format!("membarrier({},", libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE);
    let steps = [" cvau, ", " ivau, ", &synchronize, &format!("{first_entry:#x}:")].map(find);
    assert!(steps.is_sorted(), "{steps:?}");
    assert!(RUN.log.matches(&synchronize).count() >= RUN.code.len());
}

/// The instructions of each function of the executable that has this name, after the runtime's own.
fn functions(name: &str) -> Vec<Vec<String>> {
    fn inspect(tool: &str, options: &[&str]) -> String {
        let mut command = Command::new(format!("aarch64-linux-gnu-{tool}"));
        command.args(options).arg(launcher().with_file_name("cortado"));
        Run::of(command).succeeded().stdout
    }
    static SYMBOLS: LazyLock<String> = LazyLock::new(|| inspect("nm", &["--demangle", "--print-size"]));
    let number = |digits: &str| u64::from_str_radix(digits.trim(), 16).ok();
    let extent = |line: &str| match line.splitn(4, ' ').collect::<Vec<_>>()[..] {
        [start, size, _, symbol] if symbol.strip_prefix("cortado_runtime::") == Some(name) => {
            Some(number(start)?..number(start)? + number(size)?)
        }
        _ => None,
    };
    let extents: Vec<_> = SYMBOLS.lines().filter_map(extent).collect();
    let start = extents.iter().map(|extent| extent.start).min().unwrap_or_else(|| panic!("there is no {name}"));
    let stop = extents.iter().map(|extent| extent.end).max().unwrap();
    let bounds = [format!("--start-address={start}"), format!("--stop-address={stop}")];
    let listing = inspect("objdump", &["--disassemble", "--no-show-raw-insn", &bounds[0], &bounds[1]]);
    let lines = listing.lines().filter_map(|line| line.split_once(":\t"));
    let by_address: BTreeMap<u64, &str> = lines.filter_map(|(address, text)| Some((number(address)?, text))).collect();
    extents.into_iter().map(|extent| by_address.range(extent).map(|(_, &text)| text.into()).collect()).collect()
}

#[test]
#[ignore = "needs qemu"]
fn the_interpreter_acquires_each_handler_and_releases_what_it_quickens() {
    for name in ["handlers::get_static", "handlers::put_static", "handlers::new_instance", "calls::invoke"] {
        for handler in functions(&format!("interp::{name}")) {
            assert!(only(&["ldar", "br"], &handler).ends_with(&["ldar", "br"]), "{name}: {handler:#?}");
        }
    }
    // A cell's operand is at offset 12, and its handler at 0.
    let stores_operand = |instruction: &str| instruction.starts_with("str\tw") && instruction.ends_with(", #12]");
    let slow_path = functions("interp::slow::execute").concat();
    let mut sequels = slow_path.windows(6).filter(|run| stores_operand(&run[0]));
    assert!(sequels.any(|run| run.iter().any(|instruction| instruction.starts_with("stlr\tx"))));
}

#[test]
#[ignore = "needs qemu"]
fn interpreted_volatile_accesses_acquire_and_release() {
    // One acquiring load is the dispatch. Each type has a plain handler and a volatile one.
    for (name, prefix, count) in [("put_field", "stlr", 1), ("put_static", "stlr", 1), ("get_static", "ldar", 2)] {
        let handlers = functions(&format!("interp::handlers::{name}"));
        let volatile = handlers.iter().filter(|handler| only(&[prefix], handler).len() == count);
        assert_eq!(2 * volatile.count(), handlers.len(), "{name}");
    }
}

#[test]
#[ignore = "needs qemu"]
fn the_interpreter_fences_new_objects_and_final_fields() {
    for name in ["new_instance", "new_array", "freeze"] {
        assert!(!only(&["dmb"], &functions(&format!("interp::handlers::{name}"))[0]).is_empty(), "{name}");
    }
    assert!(RUN.log.lines().any(|line| line.starts_with("IN: ") && line.contains("freeze")), "no constructor ran it");
}
