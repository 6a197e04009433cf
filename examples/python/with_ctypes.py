"""Calls a function on one value and on an array:

lanesmith build --prefix ls_ --target x86-simd --only normcdf -o libls.so
python with_ctypes.py
"""

from ctypes import CDLL, c_double, c_size_t

library = CDLL("./libls.so")
library.ls_normcdf.restype = c_double
print(f"{library.ls_normcdf(c_double(-10)):.12e}")

x = (c_double * 3)(-1, 0, 1)
library.ls_normcdf_array(x, x, c_size_t(len(x)))
print(*(f"{y:.12f}" for y in x))
