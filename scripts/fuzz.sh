#!/usr/bin/env bash
# Runs each fuzzer for $1 seconds, or those that follow it. What they find is kept under target/fuzz.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=$1
shift
cargo fuzz --version >/dev/null 2>&1 || cargo install --locked cargo-fuzz
[ $# -gt 0 ] || set -- loaders lowering simd

# The loaders start from real files, cut at their blank lines. A first byte says which kind of file each piece is.
corpus=target/fuzz/corpus/loaders
mkdir -p "$corpus"
seed() {
  local role=$1 separator=$2
  shift 2
  awk -v RS="$separator" -v role="$role" -v corpus="$corpus" \
    '{ name = corpus "/seed-" role "-" NR; printf "%d%s\n", role, $0 >name; close(name) }' "$@"
}
seed 0 '' specs/*.toml examples/*/specs/*.toml
seed 1 '' specs/math/*/*.lane
head -n 400 specs/fits.lock | seed 2 ''
seed 3 '\f' targets/*/target.toml
seed 4 '' targets/*/*.toml
seed 5 '\f' cli/starter/config.toml
sed -n 's/^\(body\|expand\) *= "\([^"].*\)"$/\2/p' specs/*.toml targets/*/*.toml | seed 6 '\n'

for name in "$@"; do
  mkdir -p "target/fuzz/corpus/$name"
  # Each byte is a choice in a body there, so more of them make only larger bodies of the same parts.
  [ "$name" = lowering ] && bytes=160 || bytes=2048
  # Without a sanitizer, stable Rust will do. Tracing comparisons would take a third of the time.
  cargo fuzz run --fuzz-dir verify/fuzz --sanitizer none --no-trace-compares --codegen-units 16 "$name" "target/fuzz/corpus/$name" -- \
    -max_total_time="$seconds" -max_len="$bytes" -len_control=0 -timeout=20 -artifact_prefix="target/fuzz/$name-"
done
