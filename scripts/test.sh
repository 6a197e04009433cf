#!/usr/bin/env bash
# The steps of `make test` or, with the argument `slow`, those that `make test-slow` adds. Two run at a time, so that no
# core waits. Each prints its time, and its log if it fails.
#
# A step that has passed is not run again while the checkout, the environment, the tools and the processor are the same.
# After a change, cargo and lanesmith's cache redo only what depends on it. FORCE=1 forgets the passes and that cache.
set -uo pipefail
cd "$(dirname "$0")/.."
logs=target/test
export LANESMITH_CACHE=$PWD/target/tmp/cache
[ -z "${FORCE:-}" ] || rm -rf "$logs" "$LANESMITH_CACHE"
unset FORCE MAKEFLAGS MAKEOVERRIDES
mkdir -p "$logs"

# The generated crate and its users are tested as a debug build, and all else in the profile of `make build`.
users=(lanesmith-simd lanesmith-simd-tests lanesmith-example-activation lanesmith-example-black-scholes lanesmith-bench-simd)
untested=(lanesmith-bench-crates lanesmith-bench-fused lanesmith-fuzz)
debug=(--locked "${users[@]/#/--package=}")
release=(--locked --release --workspace "${users[@]/#/--exclude=}")
tested=("${release[@]}" "${untested[@]/#/--exclude=}")
with_slow=(--features lanesmith-simd-tests/slow)
on_x86=x86-simd:avx2,x86-simd:avx512
# A back end that is named must be able to run.
widest=x86-simd:$(grep -qw avx512vl /proc/cpuinfo && echo avx512 || echo avx2)
verify=(target/release/lanesmith --root . verify)

inputs() {
  tar --create --dereference --sort=name --mtime=@0 --exclude=./target --exclude=./.git .
  env | sort
  id
  rustc -vV
  grep -E '^(model|flags|Features|CPU part)' /proc/cpuinfo
  local folders
  IFS=: read -ra folders <<<"$PATH:${LANESMITH_LLVM:-}"
  ls -lLn --full-time "${folders[@]}" /etc/ld.so.cache /var/lib/dpkg/status "${CARGO_HOME:-$HOME/.cargo}"/config* /dev/nvidia*
}
digest() { inputs 2>&1 | sha256sum; }
before=$(digest)

run() {
  local name=$1 times status TIMEFORMAT='%0R %0U %0S'
  shift
  times=$({ time "$@" </dev/null &>"$logs/$name.log"; } 2>&1)
  status=$?
  [ $status = 0 ] || cat "$logs/$name.log"
  read -r wall user system <<<"$times"
  printf '%-22s %-6s %4d s, %4d s of processor time\n' "$name" "$([ $status = 0 ] && echo ok || echo FAILED)" "$wall" $((user + system))
  return $status
}

step() {
  local passed=$logs/$1.passed
  if [ "$(cat "$passed" 2>/dev/null)" = "$before" ]; then
    printf '%-22s ok, and nothing has changed since\n' "$1"
  elif rm -f "$passed" && run "$@"; then
    [ "$(digest)" != "$before" ] || echo "$before" >"$passed"
  else
    failed=1
  fi
}

build_tools() {
  run build cargo test "${tested[@]}" --no-run || failed=1
}

check_python() (
  export PYTHONPATH=target/tools/python PYTHONDONTWRITEBYTECODE=1
  # Triton and Numba are not installed, so their decorators have no types.
  target/tools/python/bin/ruff check --no-cache scripts examples tests &&
    target/tools/python/bin/ruff format --no-cache --check --line-length 120 scripts examples tests &&
    python3 -m mypy --strict --cache-dir target/tmp/mypy scripts &&
    python3 -m mypy --strict --ignore-missing-imports --allow-untyped-decorators --cache-dir target/tmp/mypy examples
)

test_users() {
  step format cargo fmt --all --check
  step python check_python
  step simd-without-std cargo check --locked -p lanesmith-simd --no-default-features
  # With thousands of closures in a constant, keeping the incremental cache takes longer than the check.
  step simd-clippy env CARGO_INCREMENTAL=0 cargo clippy "${debug[@]}" "${with_slow[@]}" --all-targets -- -D warnings
  step simd-tests cargo test "${debug[@]}" --no-fail-fast
}

test_tools() {
  step tests cargo test "${tested[@]}" --no-fail-fast -- --skip ::slow_
}

# The math in each language, and the other families of arithmetic in one.
sample_library() {
  step output target/release/lanesmith --root . generate --check
  step sample-llvm "${verify[@]}" --target x86-simd:avx2 --backend llvm --widths native --only integer,convert,common,relational --tier precise
  step sample-rust "${verify[@]}" --target "$widest" --backend rust --widths native --only math --tier precise,fast
  step sample-clc "${verify[@]}" --target generic --backend clc --widths native --only math --tier precise
  step sample-gpu "${verify[@]}" --target nvptx --only math --tier precise,fast
  # Nothing is linked, so libFuzzer's C++ need not be compiled.
  step clippy env CUSTOM_LIBFUZZER_PATH="$PWD/verify/fuzz/Cargo.toml" cargo clippy "${release[@]}" --all-targets -- -D warnings
}

test_slowly() {
  step slow-tests cargo test "${tested[@]}" --no-fail-fast -- ::slow_
  step slow-simd-tests cargo test "${debug[@]}" "${with_slow[@]}" --test stack --test scalars --no-fail-fast
  step slow-simd-scalars cargo test "${debug[@]}" "${with_slow[@]}" --test scalars \
    --config profile.dev.package.lanesmith-simd.debug-assertions=false
}

# Every body in every language and tier, at a sample of the widths. The primitives run among the tests, which hold the
# manual to the number of rows that they cannot check. The lane library has one scope, so two standard atomics reach the
# other arms of the helpers that they share. The secondary variants have the algorithms of the others, so only some of
# their builtins run here, and `make test-full` runs the rest.
verify_library() {
  local secondary=aarch64-neon,generic:x86-64-fma,wasm32,x86-simd:sse2,x86-simd:sse4
  step verify "${verify[@]}" --except $secondary --require-reached
  step verify-flushed "${verify[@]}" --tier precise,fast --only math,common --flush --target $on_x86
  step verify-flushed-generic "${verify[@]}" --only common,fmin,fmax,minmag,maxmag --flush --target generic
  step verify-lanes "${verify[@]}" --spec std:lanes --only 'lane_*,atomic_exchange*,atomic_compare_exchange_weak*' \
    --target generic,$on_x86 --require-reached
  step verify-formats scripts/formats.sh sample --target generic,x86-simd:avx2,nvptx
  step verify-activations "${verify[@]}" --spec std:activations --only '*/activations' --target "generic,$widest" --backend llvm
  step verify-arm "${verify[@]}" --target aarch64-neon --backend clc,llvm,rust,vector --only math,relational --tier precise
  step verify-unfused "${verify[@]}" --target x86-simd:sse2,wasm32 --backend rust --only math --widths native
  step verify-header "${verify[@]}" --backend c --target c:fma --only math,special --tier precise
  step verify-libdevice "${verify[@]}" --abi libdevice --only vendor,directed --target generic --backend llvm --tier precise
  step verify-ocml "${verify[@]}" --abi ocml --only 'complex,ocml_*,sqrt,__ocml_*_rt?_f16' --target generic,amdgcn --tier precise
}

# As a pipeline, both stay in the foreground, where an interrupt reaches them.
side_by_side() {
  { failed=0; $1 >&3; exit $failed; } | { failed=0; $2; exit $failed; }
} 3>&1

echo "The steps log to $logs/."
if [ "${1:-}" = slow ]; then
  side_by_side test_slowly verify_library
else
  side_by_side build_tools test_users && side_by_side test_tools sample_library
fi
status=$?
echo "$([ $status = 0 ] && echo passed || echo FAILED) in $((SECONDS / 60)) min $((SECONDS % 60)) s"
exit $status
