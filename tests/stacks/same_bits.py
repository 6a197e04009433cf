"""Holds Triton, a program from nvcc and CuPy to the bits that the Rust crate gives, on a million floats.

It runs in a folder that has libdevice.bc and lanesmith.h in the `rounded` tier, and the program rounded_results.
"""

import os
import subprocess
from pathlib import Path

import cupy
import numpy as np
import torch
import triton
import triton.language as tl
from triton.language.extra.cuda import libdevice

COUNT = 1 << 20
PROGRAM = """
#include "lanesmith.h"
#include <stdio.h>
template <class F> __global__ void each(F f, float *x, float *y) { int i = blockIdx.x * 256 + threadIdx.x; y[i] = f(x[i]); }
template <class F> void apply(F f, float *x, float *y) {
  each<<<COUNT / 256, 256>>>(f, x, y);
  cudaDeviceSynchronize();
  fwrite(y, 4, COUNT, stdout);
}
FUNCTORS
int main() {
  float *x, *y;
  if (cudaMallocManaged(&x, 4 * COUNT) || cudaMallocManaged(&y, 4 * COUNT) || fread(x, 4, COUNT, stdin) != COUNT) return 1;
  CALLS
}
"""


@triton.jit
def apply(x, y, NAME: tl.constexpr):
    at = tl.program_id(0) * 256 + tl.arange(0, 256)
    tl.store(y + at, getattr(libdevice, NAME)(tl.load(x + at)))


def of_program(command, x):
    output = subprocess.run(command, input=x.tobytes(), stdout=subprocess.PIPE, check=True).stdout
    return np.frombuffer(output, np.uint32).reshape(-1, COUNT)


def of_nvcc(names, x, flags):
    functor = "struct Of_{0} {{ __device__ float operator()(float x) {{ return ls_{0}f(x); }} }};\n"
    text = PROGRAM.replace("FUNCTORS", "".join(map(functor.format, names)))
    Path("same_bits.cu").write_text(text.replace("CALLS", "".join(f"apply(Of_{name}(), x, y);" for name in names)))
    nvcc = ["nvcc", "-arch=native", "-Werror=all-warnings", f"-DCOUNT={COUNT}", "same_bits.cu", "-o", "same_bits"]
    subprocess.run(nvcc + flags, check=True)
    return of_program(["./same_bits"], x)


def of_cupy(name, x):
    header = Path("lanesmith.h").read_text(encoding="utf-8")
    kernel = cupy.ElementwiseKernel("float32 x", "float32 y", f"y = ls_{name}f(x)", f"of_{name}", preamble=header)
    return kernel(cupy.asarray(x)).get().view(np.uint32)


def of_triton(name, x, flushes):
    x = torch.from_numpy(x).cuda()
    y = torch.empty_like(x)
    apply[(COUNT // 256,)](
        x, y, {"i0": "cyl_bessel_i0", "i1": "cyl_bessel_i1"}.get(name, name), enable_reflect_ftz=flushes
    )
    return y.cpu().numpy().view(np.uint32)


def flushed(bits):
    return np.where(bits & 0x7F800000 == 0, bits & 0x80000000, bits)


def main():
    os.environ["TRITON_LIBDEVICE_PATH"] = os.path.abspath("libdevice.bc")
    rng = np.random.default_rng(1)
    ordinary = (rng.uniform(-1, 1, COUNT // 2) * rng.choice([1, 4, 100], COUNT // 2)).astype(np.float32)
    x = np.concatenate([rng.integers(0, 1 << 32, COUNT // 2, np.uint32).view(np.float32), ordinary])
    names = subprocess.check_output(["./rounded_results", "--names"], text=True).split()
    in_rust = of_program(["./rounded_results"], x)
    of_flushed = of_program(["./rounded_results"], flushed(x.view(np.uint32)))
    from_nvcc, with_fast_math = (of_nvcc(names, x, flags) for flags in [[], ["--use_fast_math"]])
    assert len(names) == len(in_rust) == len(from_nvcc) == len(with_fast_math) > 0
    failures = 0
    for at, name in enumerate(names):
        for stack, bits, expected in [
            ("nvcc", from_nvcc[at], in_rust[at]),
            ("nvcc --use_fast_math", with_fast_math[at], in_rust[at]),
            ("CuPy", of_cupy(name, x), in_rust[at]),
            ("Triton", of_triton(name, x, False), in_rust[at]),
            ("Triton, flushing", of_triton(name, x, True), flushed(of_flushed[at])),
        ]:
            wrong = np.flatnonzero(bits != expected)
            failures += len(wrong)
            for case in wrong[:1]:
                print(
                    f"{name} in {stack}: {len(wrong)} differ; {x[case]!r} gives {bits[case]:#x}, not {expected[case]:#x}"
                )
    assert failures == 0
    print(f"{len(names)} functions give the same bits on {COUNT} inputs")


main()
