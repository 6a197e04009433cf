#!/usr/bin/env bash
# Runs the tests of lanesmith-simd, and `verify`, on the processors that this one is not.
set -euo pipefail
cd "$(dirname "$0")/.."
only_built=(riscv64gc-unknown-linux-gnu aarch64-apple-darwin wasm32-unknown-unknown)
without_std=(thumbv7em-none-eabihf aarch64-unknown-linux-musl)
scripts/runners.sh i686-unknown-linux-musl "${only_built[@]}" "${without_std[@]}"
export CARGO_PROFILE_DEV_DEBUG=false

# Takes a target, the command that runs its programs, and flags for rustc.
test_on() {
  local triple=$1 runner=$2
  shift 2
  echo "testing on $triple, through $runner"
  local test=(cargo test --locked -p lanesmith-simd-tests -p lanesmith-example-black-scholes --target "$triple")
  test+=(--features lanesmith-simd-tests/slow --config "target.$triple.runner='$runner'")
  RUSTFLAGS="$*" "${test[@]}" --test simd --test stack --test prices
  RUSTFLAGS="$*" "${test[@]}" --test scalars --config profile.dev.package.lanesmith-simd.debug-assertions=false
}

test_on aarch64-unknown-linux-musl qemu-aarch64 -Clinker=rust-lld
test_on wasm32-wasip1 "wasmtime run" -Ctarget-feature=+simd128
test_on i686-unknown-linux-musl qemu-i386 -Clinker=rust-lld
# These have SSE2, SSE4 and AVX2 at most.
for model in Opteron_G1 Nehalem Haswell; do
  test_on x86_64-unknown-linux-gnu "qemu-x86_64 -cpu $model"
done

for triple in "${only_built[@]}"; do
  cargo build --locked -p lanesmith-simd --target "$triple"
done
for triple in "${without_std[@]}"; do
  cargo build --locked -p lanesmith-simd --target "$triple" --no-default-features
done

# The command itself is emulated, and so is the code that it loads. The compilers that it starts are not.
qemu-x86_64 -cpu Opteron_G1 target/release/lanesmith --root . verify --target x86-simd:sse2 --only math --tier precise
