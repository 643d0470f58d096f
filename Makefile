# Targets install the system packages that they lack, through .ci/with.

.PHONY: help build dist bench test test-newer diff lint format

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-10s %s\n", $$1, $$2 }' Makefile

build: ## Build target/release/cortado
	@.ci/with cc jdk -- cargo build --release

dist: ## Pack the executable, its completions and its manual into a tarball in target/dist
	@.ci/with cc -- .ci/dist

bench: ## Time the bundled workloads on each of Cortado's tiers and the reference JDK
	@.ci/with cc jdk -- cargo run --release -- bench $(ARGS)

test: ## Run every test
	@.ci/with cc jdk asm -- cargo test --workspace $(ARGS)

test-newer: ## Run the tests that depend most on the class library, on JDK 25 or 21
	@.ci/with cc newer-jdk asm -- cargo test --workspace --test conformance the_language_and_library
	@.ci/with cc newer-jdk -- cargo test --workspace --test launcher --test java_home --test subset

diff: ## Compare every conformance case with the reference JDK, in every mode
	@.ci/with cc jdk asm -- cargo run --release -- diff $(ARGS) conformance/cases

lint: ## Check formatting, and lint the Rust, shell and Java sources
	@.ci/with cc jdk asm shellcheck rustfmt clippy -- .ci/lint

format: ## Format the Rust sources
	@.ci/with rustfmt -- cargo fmt --all
