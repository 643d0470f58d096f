fn main() {
    // The workloads are embedded, and Cargo would not notice a new file by itself.
    for suite in ["workloads", "further", "features"] {
        println!("cargo::rerun-if-changed=../../benches/{suite}");
    }
}
