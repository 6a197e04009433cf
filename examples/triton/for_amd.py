"""Compiles a Triton kernel for an AMD GPU with lanesmith's ocml. It needs no GPU:

lanesmith build --abi ocml --target amdgcn -o ocml.bc
python for_amd.py ocml.bc
"""

import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource
from triton.language.extra import libdevice


@triton.jit
def tails(x: tl.tensor, out: tl.tensor) -> None:
    at = tl.arange(0, 256)
    tl.store(out + at, libdevice.erfc(tl.load(x + at)))


# Triton replaces the key "ocml" by its own library, but links this one first. A launch takes the same option.
options = {"extern_libs": {"__ocml": sys.argv[1]}}
source = ASTSource(tails, {"x": "*fp32", "out": "*fp32"})
print(triton.compile(source, GPUTarget("hip", "gfx942", 64), options).asm["amdgcn"])
