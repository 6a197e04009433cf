#!/usr/bin/env bash
# Tries libdevice, ocml, the header and the library for C in the stacks that people use them from.
#
#   build DIR   writes the libraries into DIR
#   cpu DIR     needs no GPU, and fetches Triton and Numba into DIR
#   gpu DIR     needs an NVIDIA GPU, nvcc, Triton, PyTorch and CuPy
set -euo pipefail
root=$(realpath "$(dirname "$0")/..")
mkdir -p "$2"
cd "$2"
export PYTHONDONTWRITEBYTECODE=1 TRITON_CACHE_DIR=$PWD/triton-cache

case $1 in
build)
  lanesmith=("$root/target/release/lanesmith" --root "$root" build)
  "${lanesmith[@]}" --abi libdevice --target nvptx --tier rounded -o libdevice.bc
  "${lanesmith[@]}" --abi ocml --target amdgcn -o ocml.bc
  "${lanesmith[@]}" --prefix ls_ --tier rounded -o lanesmith.h
  "${lanesmith[@]}" --prefix ls_ --target generic --only normcdf -o libls.so
  (cd "$root" && cargo build --release --locked -p lanesmith-simd-tests --example rounded_results)
  cp "$root/target/release/examples/rounded_results" .
  ;;
cpu)
  [ -e python/numba ] || python3 -m pip install --quiet --target python triton==3.6.0 numba
  export PYTHONPATH=$PWD/python
  python3 "$root/examples/python/with_numba.py" | grep -x 0.682689492137
  # Each call is inlined, so only the instructions show whose library was linked.
  instructions() { python3 "$root/examples/triton/for_amd.py" "$PWD/$1" | grep '^\s*v_'; }
  ours=$(instructions ocml.bc)
  theirs=$(instructions python/triton/backends/amd/lib/ocml.bc)
  [ "$ours" != "$theirs" ] || { echo "Triton did not take our ocml" >&2; exit 1; }
  python3 "$root/tests/stacks/triton_functions.py" hip ocml.bc
  python3 "$root/tests/stacks/triton_functions.py" cuda libdevice.bc
  ;;
gpu)
  TRITON_LIBDEVICE_PATH=$PWD/libdevice.bc python3 "$root/examples/triton/quantiles.py"
  nvcc -arch=native -Werror=all-warnings -I. "$root/examples/header/main.cu" && ./a.out || exit
  python3 "$root/examples/header/with_cupy.py" | grep -x 0x1.729df60000000p-16
  python3 "$root/tests/stacks/triton_functions.py" run libdevice.bc
  python3 "$root/tests/stacks/same_bits.py"
  ;;
esac
