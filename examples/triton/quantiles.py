"""An ordinary Triton kernel. It gets lanesmith's functions through the environment:

lanesmith build --abi libdevice --target nvptx --tier rounded -o libdevice.bc
TRITON_LIBDEVICE_PATH=$PWD/libdevice.bc python quantiles.py
"""

import torch
import triton
import triton.language as tl
from triton.language.extra import libdevice


@triton.jit
def quantiles(p: tl.tensor, out: tl.tensor, SIZE: tl.constexpr) -> None:
    at = tl.arange(0, SIZE)
    tl.store(out + at, libdevice.normcdfinv(tl.load(p + at)))


p = torch.linspace(0.001, 0.999, 1024, device="cuda")
out = torch.empty_like(p)
quantiles[(1,)](p, out, 1024)
assert torch.equal(out, torch.special.ndtri(p.double()).float())
print("each result is the nearest float")
