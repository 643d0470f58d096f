# Targets install the system packages that they lack, through .ci/with.

.PHONY: help build dist bench test test-newer test-aarch64 test-aarch64-sample diff lint format

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "  make %-20s %s\n", $$1, $$2 }' Makefile

build: ## Build target/release/cortado
	@.ci/with cc jdk -- cargo build --release

dist: ## Pack the executable, its completions and its manual into a tarball in target/dist
	@.ci/with cc -- .ci/dist

bench: ## Time the bundled workloads on each of Cortado's tiers and the reference JDK
	@.ci/with cc jdk -- cargo run --release -- bench $(ARGS)

test: ## Run every test
	@.ci/with cc jdk asm -- cargo test --workspace $(ARGS)

test-newer: ## Run the tests that depend most on the class library, on JDK 25 or 21
	@.ci/with cc newer-jdk asm -- cargo test --workspace --test executable -- the_language_and_library launcher:: java_home:: missing_features:: native_memory::

test-aarch64: ## Cross-build for aarch64, and run every case and workload in each mode under qemu
	@.ci/with cc cross jdk asm -- .ci/with-aarch64 cargo test --workspace --test aarch64 --test executable -- --include-ignored barriers:: emulated:: system:: tiers:: $(ARGS)

test-aarch64-sample: ## The same, with only a few cases and one workload
	@$(MAKE) --no-print-directory test-aarch64 ARGS='--skip every_'

diff: ## Compare every conformance case with the reference JDK, in every mode
	@.ci/with cc jdk asm -- cargo run --release -- diff $(ARGS) conformance/cases

lint: ## Check formatting, and lint the Rust, shell and Java sources
	@.ci/with cc jdk asm shellcheck rustfmt clippy -- .ci/lint

format: ## Format the Rust sources
	@.ci/with rustfmt -- cargo fmt --all
