#!/usr/bin/env bash
# Packages each published crate, and uses lanesmith outside the checkout: from those packages, and from the last
# commit by a git URL.
set -euo pipefail
checkout=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export CARGO_TARGET_DIR=$checkout/target/packages CARGO_PROFILE_DEV_DEBUG=false LANESMITH_CACHE=$work/cache
crates=(lanesmith lanesmith-oracle lanesmith-runner lanesmith-verify lanesmith-search lanesmith-cli lanesmith-simd)

cd "$checkout"
cargo package --locked --allow-dirty "${crates[@]/#/--package=}"
version=$(cargo pkgid lanesmith | sed 's/.*[#@]//')

cd "$work"
from_packages=()
for crate in "${crates[@]}"; do
  tar -xzf "$CARGO_TARGET_DIR/package/$crate-$version.crate"
  from_packages+=(--config "patch.crates-io.$crate.path='$work/$crate-$version'")
done

# Takes the folder that the command is installed in, how a manifest names our crates, and options for cargo.
use() {
  local command=$work/$1/bin/lanesmith source=$2
  cp -r "$checkout/examples/activation" "$1/consumer"
  cd "$1/consumer"
  shift 2
  "$command" generate --spec specs --only softplus --target nvptx --out generated
  grep -q softplus generated/clc/nvptx/user/activation.cl
  "$command" verify --spec specs --only softplus --target x86-simd:avx2

  sed -i "s|^lanesmith = .*|lanesmith = { $source }\n\n[dependencies]\nlanesmith-simd = { $source }|" Cargo.toml
  sed -i 's|^fn main() {|&\n    assert_eq!(lanesmith_simd::precise::scalar::hypot(3.0, 4.0), 5.0);|' src/main.rs
  cargo run "$@" | grep 'softplus(0) = 6.931472e-1'
  cd "$work"
}

cargo install --debug --path "lanesmith-cli-$version" --root packaged "${from_packages[@]}"
use packaged "version = \"$version\"" "${from_packages[@]}"

cargo install --debug --locked --git "file://$checkout" --root cloned lanesmith-cli
use cloned "git = \"file://$checkout\""

cargo install --debug --path "lanesmith-cli-$version" --root lean --no-default-features "${from_packages[@]}"
lean/bin/lanesmith generate --only exp --out lean/output
if grep -q mpfr_ lean/bin/lanesmith || ! grep -q mpfr_ packaged/bin/lanesmith; then
  echo "only the command with the feature verify should have MPFR" >&2
  exit 1
fi
echo "the packages work"
