"""Calls the header from a kernel of CuPy's, which NVRTC compiles:

lanesmith build --prefix ls_ --tier rounded -o lanesmith.h
python with_cupy.py
"""

from pathlib import Path

import cupy

header = Path("lanesmith.h").read_text(encoding="utf-8")
erfc = cupy.ElementwiseKernel("float32 x", "float32 y", "y = ls_erfcf(x)", "tails", preamble=header)
print(float(erfc(cupy.arange(4, dtype="float32"))[3]).hex())
