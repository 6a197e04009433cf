LANESMITH := target/release/lanesmith --root .
CARGO_TEST := cargo test --release --locked -p lanesmith -p lanesmith-oracle -p lanesmith-runner -p lanesmith-verify -p lanesmith-search -p lanesmith-cli -p lanesmith-bench
FLOATS := --only math,common,geometric
HARMLESS := -ffp-contract=fast -cl-single-precision-constant
has = $(shell grep -qw $1 /proc/cpuinfo && echo yes)
# The best that this processor runs.
TARGET := $(if $(call has,avx512vl),x86-simd:avx512,$(if $(call has,avx2),x86-simd:avx2,$(if $(call has,asimd),aarch64-neon,generic)))
LIBRARY := target/lanesmith.bc
PEERS := target/peers
STACKS := target/stacks
export PATH := $(PATH):$(CURDIR)/target/tools/bin
BENCH := cargo run --release --locked -p lanesmith-bench --
WITH_THE_CRATE := --release --locked -p lanesmith-bench-simd

.PHONY: all setup build generate test test-slow test-full test-gpu fuzz conformance compare compare-elsewhere accuracy derived bench bench-gpu release
.NOTPARALLEL:

all: generate
	$(LANESMITH) build --target $(TARGET) -o $(LIBRARY)
	$(LANESMITH) verify --target $(TARGET) --backend llvm --tier precise
	@echo
	@echo "$(LIBRARY) has OpenCL's builtins for $(TARGET), and their code has passed a sampled check against MPFR."
	@echo "output/ has the generated OpenCL C, LLVM IR and Rust. With target/release on your PATH, try:"
	@echo "  lanesmith show exp                          a builtin's contract, measured error and code"
	@echo "  lanesmith build --target nvptx -o lib.bc    the library for a GPU"
	@echo "  lanesmith verify --only exp                 one builtin in every language and tier"
	@echo "  lanesmith init mine                         builtins of your own, as in docs/tutorial.md"
	@echo "  make test                                   the tests, with rustfmt and clippy"

setup:
	@scripts/setup.sh

build: setup
	cargo build --release --locked

generate: build
	$(LANESMITH) generate

test: setup
	@scripts/runners.sh
	@scripts/test.sh

# The tests that take longest, and all builtins in each language on each main target.
test-slow: test
	@scripts/test.sh slow

# The rest: all widths, all chips, other processors, older compilers, flushed subnormals, every mask, and the packages.
test-full: test-slow
	@scripts/setup.sh clang-15 clang-19 llvm-19 lld-19 libclc-22 gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	cargo clippy --locked -p lanesmith-bench-crates --features core-math -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --locked --no-deps -p lanesmith -p lanesmith-oracle -p lanesmith-runner -p lanesmith-verify -p lanesmith-search -p lanesmith-simd
	@scripts/real-kernels.sh target/real-kernels
	PATH="$$PATH:$(CURDIR)/target/real-kernels/bin" $(CARGO_TEST) -- --ignored --skip conformance --skip on_a_gpu
	$(LANESMITH) verify --target amdgcn:gfx90a
	$(LANESMITH) verify --primitives --widths all
	$(LANESMITH) verify --widths all
	$(LANESMITH) verify --flush
	$(LANESMITH) verify --without fp64
	$(LANESMITH) verify $(FLOATS) --cflags '$(HARMLESS)'
	$(LANESMITH) verify --tier precise,fast $(FLOATS) --cflags -cl-fast-relaxed-math
	$(LANESMITH) verify --spec std:lanes --only 'lane_*' --effort thorough --backend llvm,rust
	$(LANESMITH) verify --target aarch64-neon:armv8-fp16 --tier precise,fast
	$(LANESMITH) verify --only formats
	$(LANESMITH) verify --spec std:activations --only '*/activations' --require-reached
	$(LANESMITH) verify --backend c
	$(LANESMITH) verify --abi libdevice
	$(LANESMITH) verify --abi ocml
	scripts/test-stacks.sh build $(STACKS)
	scripts/test-stacks.sh cpu $(STACKS)
	scripts/formats.sh build $(STACKS)
	python3 -m pip install --quiet --upgrade --target $(STACKS)/ml_dtypes ml_dtypes
	PYTHONPATH=$(STACKS)/ml_dtypes scripts/formats.sh peers $(STACKS) ml_dtypes
	scripts/test-processors.sh
	scripts/test-packages.sh

# What needs an NVIDIA GPU, with its CUDA and OpenCL drivers.
test-gpu: build
	@scripts/setup.sh ocl-icd-libopencl1
	$(LANESMITH) verify --backend cuda,opencl --target nvptx
	$(LANESMITH) verify --backend cuda --target nvptx:sm_50 --from llvm
	$(LANESMITH) verify --backend cuda --target nvptx:sm_50 --from llvm --without fp64 $(FLOATS)
	$(LANESMITH) verify --tier precise,fast --backend opencl --target nvptx --flush
	$(LANESMITH) verify --backend cuda $(FLOATS) --cflags '$(HARMLESS)'
	$(LANESMITH) verify --tier precise,fast --backend cuda $(FLOATS) --cflags -cl-fast-relaxed-math
	$(LANESMITH) verify --backend cuda --abi libdevice
	$(LANESMITH) verify --backend cuda --target cuda --only math,special
	$(CARGO_TEST) --test verify --test cli -- --ignored on_a_gpu
	scripts/test-stacks.sh build $(STACKS)
	scripts/test-stacks.sh gpu $(STACKS)
	$(LANESMITH) verify --backend cuda --target nvptx --only formats
	scripts/formats.sh sweep --backend cuda --target nvptx
	scripts/formats.sh build $(STACKS)
	scripts/formats.sh peers $(STACKS) torch:cpu torch:cuda

fuzz: setup
	scripts/fuzz.sh 600

# piglit's tests of the builtins on PoCL, and our own under Mesa.
conformance: build
	@scripts/setup.sh pocl-opencl-icd ocl-icd-libopencl1
	@scripts/piglit.sh target/piglit
	@scripts/mesa.sh target/mesa
	$(CARGO_TEST) --test cli -- --ignored --nocapture conformance

# The `rounded` tier beside CORE-MATH, bit for bit. COMPARE takes options, such as `--count 10000000 --isa avx2,sse2`.
compare: setup
	@scripts/crates.sh $(PEERS)/lib
	$(BENCH) compare $(COMPARE)

# The same as a folder that runs on any x86-64 Linux machine with AVX2, and needs no compiler there.
compare-elsewhere: setup
	rm -rf target/compare
	@scripts/crates.sh target/compare x86-64-v3
	$(BENCH) compare --save target/compare $(COMPARE)
	install --strip -t target/compare target/release/lanesmith-bench
	@echo "Copy target/compare, and run this in it: ./lanesmith-bench compare --peers . --load . $(COMPARE)"

# What the record lacks for this machine's instruction sets and GPU. All of it is hours on two cores.
# It resumes where it was interrupted.
accuracy: build
	$(LANESMITH) verify --only math,special,math:bf16,special:bf16 --effort exhaustive --lacking verify/accuracy.tsv --report target/accuracy
	$(LANESMITH) record target/accuracy --record verify/accuracy.tsv --page docs/accuracy.md
	scripts/formats.sh sweep --lacking verify/accuracy-formats.tsv --report target/accuracy-formats
	$(LANESMITH) record target/accuracy-formats --record verify/accuracy-formats.tsv

# What a tagged release has attached: the command, and the ready libraries.
release: build
	scripts/release.sh target/dist

# The code of the formulas that `derive` is tested on.
derived: build
	rm -rf target/derived
	install -D -m 644 -t target/derived cli/tests/formulas/formulas.toml
	target/release/lanesmith derive --spec target/derived/formulas.toml $$(sed -n 's/^\[builtin\.\(.*\)\]/\1/p' target/derived/formulas.toml)

# Run these with nothing else on the machine. They draw their charts into target/.
bench: derived
	@scripts/setup.sh libclc-22 gcc-aarch64-linux-gnu libc6-dev-arm64-cross
	@scripts/runners.sh aarch64-unknown-linux-gnu
	@scripts/peers.sh $(PEERS)
	$(BENCH) math --chart target/cpu.svg
	$(BENCH) limits
	$(BENCH) rounded
	$(BENCH) special
	$(BENCH) derived
	$(BENCH) copy
	$(BENCH) sse
	$(BENCH) scalar
	cargo run $(WITH_THE_CRATE) --bin pricer
	PYTHONPATH=$(abspath $(PEERS))/python cargo run $(WITH_THE_CRATE) --bin formats
	RUSTFLAGS=-Ctarget-feature=+simd128 cargo build $(WITH_THE_CRATE) --bin timed --target wasm32-wasip1
	$(BENCH) wasm
	RUSTFLAGS=-Clinker=aarch64-linux-gnu-gcc cargo build $(WITH_THE_CRATE) --bin traced --target aarch64-unknown-linux-gnu
	$(BENCH) neon
	$(BENCH) amdgcn
	scripts/profiles.sh
	PYTHONPATH=$(abspath $(PEERS))/python cargo run --release --locked -p lanesmith-bench-fused -- target/release/lanesmith

bench-gpu: derived
	@scripts/setup.sh libclc-22
	$(BENCH) gpu --chart target/gpu.svg
	$(BENCH) gpu --special
	$(BENCH) gpu --rounded
	$(BENCH) derived --gpu
	scripts/formats.sh build $(PEERS)/formats
	scripts/formats.sh bench $(PEERS)/formats
