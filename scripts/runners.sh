#!/usr/bin/env bash
# Installs what the tests need to run Rust on Arm and in WebAssembly, and to check our Python.
# PyPI's packages go to target/tools. Any arguments are more targets of rustc.
set -euo pipefail
cd "$(dirname "$0")/.."
tools=$PWD/target/tools

for triple in aarch64-unknown-linux-musl wasm32-wasip1 "$@"; do
  [ -d "$(rustc --print target-libdir --target "$triple")" ] || rustup target add "$triple"
done

if [ ! -e "$tools/bin/wasmtime" ]; then
  python3 -m pip --version >/dev/null 2>&1 || scripts/setup.sh python3-pip
  echo "fetching wasmtime, ruff and mypy from PyPI"
  python3 -m pip install --quiet --upgrade --target "$tools/python" wasmtime ruff mypy
  mkdir -p "$tools/bin"
  printf '#!/usr/bin/env bash\nPYTHONPATH=%q exec python3 %q "$@"\n' "$tools/python" "$PWD/scripts/run_wasm.py" >"$tools/bin/wasmtime"
  chmod +x "$tools/bin/wasmtime"
fi
