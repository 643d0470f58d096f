//! What differs between aarch64 systems, and between them and x86-64.

use crate::Traced;
use crate::support::{Program, Run, cortado, jdk};

#[test]
#[ignore = "needs qemu"]
fn memory_is_given_back_in_whole_pages_of_each_size_within_39_bits() {
    let program = Program::compile(
        r#"
        public class Main {
            static Object[] kept = new Object[3000];

            static void fill(int i) {
                kept[i % kept.length] = new byte[i % 100 == 0 ? 3_000_001 : 1001];
            }

            public static void main(String[] args) throws Exception {
                var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
                field.setAccessible(true);
                for (int i = 0; i < 3000; i++) fill(i);
                kept = null;
                System.gc();
                System.gc();
                System.out.println(((sun.misc.Unsafe) field.get(null)).pageSize());
            }
        }"#,
    );
    for page in [4 << 10, 16 << 10, 64 << 10] {
        let size = page.to_string();
        let run =
            Traced::of(&program, &[("QEMU_PAGESIZE", &size), ("QEMU_RESERVED_VA", "512G"), ("QEMU_LOG", "strace")]);
        assert_eq!(run.stdout.trim(), size);
        assert!(run.code["baseline Main.fill"].0 < 1 << 39);
        // The host's pages are small, so it would accept what a kernel with larger ones refuses or rounds up.
        assert!(run.log.contains("MADV_DONTNEED"));
        for call in run.log.split("madvise(0x").skip(1) {
            let [address, length, ..] = call.splitn(3, ',').collect::<Vec<_>>()[..] else { panic!("{call}") };
            let range = [u64::from_str_radix(address, 16).unwrap(), length.parse().unwrap()];
            assert!(range.iter().all(|number| number.is_multiple_of(page)), "{range:x?} with pages of {page}");
        }
    }
}

#[test]
#[ignore = "needs qemu"]
fn new_code_runs_where_freed_code_was() {
    let program = Program::compile(
        r#"
        public class Main {
            static int first(int x) { return x < 50000 ? x * 3 + 1 : x; }
            static int second(int x) { return x * 5 - 2; }

            public static void main(String[] args) {
                long sum = 0;
                for (int i = 0; i <= 50000; i++) sum += first(i);
                System.gc();
                for (int i = 0; i < 50000; i++) sum += second(i);
                System.out.println(sum);
            }
        }"#,
    );
    let run = Traced::of(&program, &[]);
    let is_reused = |tier| run.code[&format!("{tier} Main.second")].0 == run.code["optimized Main.first"].0;
    assert!(is_reused("baseline") || is_reused("optimized"));
    assert_eq!(run.stdout, "9999800000\n");
}

#[test]
#[ignore = "needs qemu"]
fn a_jdk_for_the_other_machine_is_refused() {
    let mut command = cortado();
    command.arg("--jdk").arg(jdk().home()).arg("-version");
    let run = Run::of(command);
    assert!(run.stderr.contains("is a JDK for x86_64, and this Cortado is for aarch64"), "{run:?}");
}
