#!/usr/bin/env bash
# Builds the peers that are crates, `wide` and `core-math`, as a library in the folder $1.
# CORE-MATH's C is compiled as in a user's release build, with -O3 and for this processor, unless $2 names another.
set -euo pipefail
folder=$1 cpu=${2:-native}
built=target/peers/crates-$cpu

echo "building the crates wide and core-math, the latter with -march=$cpu"
TARGET_CPU=$cpu CFLAGS=-O3 RUSTFLAGS="-C target-cpu=x86-64-v3" \
  cargo build --quiet --release --locked --target-dir "$built" -p lanesmith-bench-crates --features core-math
install -D -t "$folder" "$built/release/liblanesmith_bench_crates.so"
