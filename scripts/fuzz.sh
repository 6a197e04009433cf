#!/usr/bin/env bash
# Runs each fuzzer for $1 seconds, or those that follow it. What they find is kept under target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=$1
shift
cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
[ $# -gt 0 ] || set -- loaders lowering simd

# The loaders start from real files, cut at their blank lines.
mkdir -p target/fuzz/corpus/loaders
for file in specs/{*.toml,fits.lock,math/*.lane} targets/*/*.toml examples/*/specs/*.toml; do
  csplit --quiet --prefix "target/fuzz/corpus/loaders/${file//\//-}" "$file" '/^$/' '{*}'
done
for file in targets/*/target.toml; do
  cp "$file" "target/fuzz/corpus/loaders/${file//\//-}"
done

for name in "$@"; do
  mkdir -p "target/fuzz/corpus/$name"
  # Without a sanitizer, stable Rust will do.
  cargo fuzz run --fuzz-dir verify/fuzz --sanitizer none --codegen-units 16 "$name" "target/fuzz/corpus/$name" -- \
    -max_total_time="$seconds" -max_len=2048 -len_control=0 -timeout=20 -artifact_prefix="target/fuzz/$name-"
done
