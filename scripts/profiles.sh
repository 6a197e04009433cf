#!/usr/bin/env bash
# Times a clean build of a small user of lanesmith-simd in each profile, and its `exp`, as ratios to a release build.
set -euo pipefail
crate=$(cd "$(dirname "$0")/../output/rust" && pwd)
folder=$(mktemp -d)
trap 'rm -rf "$folder"' EXIT
cd "$folder"
mkdir src
cat >Cargo.toml <<END
[package]
name = "user"
edition = "2024"

[dependencies]
lanesmith-simd = { path = "$crate", features = [${FEATURES:-}] }

[profile.optimised-dependency]
inherits = "dev"
package.lanesmith-simd.opt-level = 3

[profile.optimised-dev]
inherits = "dev"
opt-level = 3
END
cat >src/main.rs <<'END'
fn main() {
    let (x, mut y) = ([0.5f64; 4096], [0.0; 4096]);
    let once = |_| {
        let start = std::time::Instant::now();
        lanesmith_simd::precise::exp(std::hint::black_box(&x), std::hint::black_box(&mut y));
        start.elapsed().as_nanos()
    };
    println!("{}", (0..500).map(once).min().unwrap());
}
END

for profile in release dev optimised-dependency optimised-dev; do
  start=$(date +%s.%N)
  cargo build --quiet --profile "$profile"
  echo "$profile $start $(date +%s.%N) $(cargo run --quiet --profile "$profile")"
done | awk 'NR == 1 { build = $3 - $2; run = $4 }
  { printf "%-21s builds in %5.1f s (%.2f), and exp takes %.2f times as long\n", $1, $3 - $2, ($3 - $2) / build, $4 / run }'
