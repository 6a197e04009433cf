LANESMITH := target/release/lanesmith --root .
PEERS := target/peers

.PHONY: all setup build generate test test-full accuracy bench
.NOTPARALLEL:

all: generate
	$(LANESMITH) verify

setup:
	@scripts/setup.sh

build: setup
	cargo build --release --locked

generate: build
	$(LANESMITH) generate

# Every body in every language, at a sample of the widths, on one chip of each vendor.
test: build
	cargo fmt --all --check
	$(LANESMITH) generate --check
	cargo clippy --workspace --all-targets --locked -- -D warnings
	cargo test --release --locked -p lanesmith -p lanesmith-runner -p lanesmith-verify -p lanesmith-cli -p lanesmith-simd
	$(LANESMITH) verify --primitives
	$(LANESMITH) verify --tier precise,fast

# The rest: all widths, all chips, and flushed subnormals.
test-full: test
	cargo test --release --locked -p lanesmith-verify -- --ignored
	$(LANESMITH) verify --primitives --widths all
	$(LANESMITH) verify --tier precise,fast --widths all
	$(LANESMITH) verify --tier precise,fast --flush

# Hours on two cores. It resumes where it was interrupted.
accuracy: build
	$(LANESMITH) verify --only math --tier precise,fast --effort exhaustive --report target/accuracy
	$(LANESMITH) record target/accuracy --record verify/accuracy.tsv --page docs/accuracy.md

bench: setup
	@scripts/peers.sh $(PEERS)
	cargo run --release --locked -p lanesmith-bench -- $(PEERS)/lib
