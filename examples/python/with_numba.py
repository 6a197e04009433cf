"""Calls a function from code that Numba compiles:

lanesmith build --prefix ls_ --target x86-simd --only normcdf -o libls.so
python with_numba.py
"""

from ctypes import CDLL, c_double

import numba

normcdf = CDLL("./libls.so").ls_normcdf
normcdf.argtypes, normcdf.restype = [c_double], c_double


@numba.njit
def within(sigmas: float) -> float:
    return 1 - 2 * float(normcdf(-sigmas))


print(f"{within(1.0):.12f}")
