"""Takes every function of Triton's libdevice modules through Triton, with our library in the vendor's place.

triton_functions.py run LIBDEVICE       runs each on the GPU, and compares it with NVIDIA's
triton_functions.py cuda LIBDEVICE      only compiles each
triton_functions.py hip OCML            only compiles each, for two AMD chips
"""

import inspect
import multiprocessing
import os
import re
import sys

import triton
import triton.language as tl
from triton.backends.compiler import GPUTarget
from triton.compiler import ASTSource

MODE, LIBRARY = sys.argv[1], os.path.abspath(sys.argv[2])
if MODE == "hip":
    from triton.language.extra.hip import libdevice
else:
    from triton.language.extra.cuda import libdevice

SIZE = tl.constexpr(1024)
TYPES = {"int32": "i32", "uint32": "u32", "int64": "i64", "uint64": "u64"}
# Their results are not determined, or are further from the truth in NVIDIA's library than the tolerance below.
ROUGH = ("__nv_fast_", "__nv_rcp64h")


@triton.jit
def apply(a, b, c, d, out, NAME: tl.constexpr, COUNT: tl.constexpr):
    at = tl.arange(0, SIZE)
    if COUNT == 1:
        y = getattr(libdevice, NAME)(tl.load(a + at))
    elif COUNT == 2:
        y = getattr(libdevice, NAME)(tl.load(a + at), tl.load(b + at))
    elif COUNT == 3:
        y = getattr(libdevice, NAME)(tl.load(a + at), tl.load(b + at), tl.load(c + at))
    else:
        y = getattr(libdevice, NAME)(tl.load(a + at), tl.load(b + at), tl.load(c + at), tl.load(d + at))
    tl.store(out + at, y.to(out.dtype.element_ty))


def overloads():
    """Each one's function, symbol, parameter types and result type."""
    source = re.sub(r"\s", "", inspect.getsource(libdevice)).replace("core.dtype", "")
    for name, body in re.findall(r"@core.externdef(\w+)\((.*?)(?=@core.extern|$)", source):
        for params, symbol, result in re.findall(r'\(((?:\("\w+"\),?)+)\):\("(__(?:nv|ocml)_\w+)",\("(\w+)"\)', body):
            yield name, symbol, re.findall(r"\w+", params), result


def compiled(overload):
    name, symbol, params, result = overload
    types = (params * 4)[:4] + [result]
    signature = {key: "*" + TYPES.get(ty, ty) for key, ty in zip(["a", "b", "c", "d", "out"], types)}
    constants = {"NAME": name, "COUNT": len(params)}
    source = ASTSource(apply, signature | dict.fromkeys(constants, "constexpr"), constants)
    if MODE == "cuda":
        os.environ["TRITON_LIBDEVICE_PATH"] = LIBRARY
        kernels = [triton.compile(source, GPUTarget("cuda", 90, 32))]
    else:
        targets = [GPUTarget("hip", "gfx942", 64), GPUTarget("hip", "gfx1100", 32)]
        kernels = [triton.compile(source, target, {"extern_libs": {"__ocml": LIBRARY}}) for target in targets]
    for kernel in kernels:
        assert not re.search(r"^declare .*@__(nv|ocml)_", kernel.asm["llir"], re.MULTILINE), symbol
    return symbol


def executed(overload):
    import numpy as np
    import torch

    name, symbol, params, result = overload
    rng = np.random.default_rng(1)

    def draw(ty):
        if ty.startswith("fp"):
            return (rng.uniform(-1, 1, SIZE.value) * rng.choice([1, 2, 20], SIZE.value)).astype("float" + ty[2:])
        is_count = any(it.startswith("fp") for it in params)
        return rng.integers(*((-2, 9) if is_count else (0, 2**63)), SIZE.value).astype(ty)

    inputs = [torch.from_numpy(draw(ty)).cuda() for ty in (params * 4)[:4]]
    results = []
    for library in [LIBRARY, None]:
        os.environ.pop("TRITON_LIBDEVICE_PATH", None)
        os.environ.update({"TRITON_LIBDEVICE_PATH": library} if library else {})
        apply.device_caches.clear()
        out = torch.from_numpy(np.zeros(SIZE.value, result.replace("fp", "float"))).cuda()
        kernel = apply[(1,)](*inputs, out, name, len(params))
        assert (dict(kernel.metadata.extern_libs)["libdevice"] == LIBRARY) == bool(library), symbol
        results.append(out.cpu().numpy())
    ours, theirs = results
    if result.startswith("fp") and not re.search(r"_(r[nzdu]|as_\w+)$", symbol):
        tolerance = 1e-3 if symbol.startswith(ROUGH) else 1e-5 if result == "fp32" else 1e-11
        is_same = np.isclose(ours, theirs, tolerance, tolerance, equal_nan=True)
    else:
        is_same = (ours == theirs) | np.isnan(ours) & np.isnan(theirs)
    for at in np.flatnonzero(~is_same)[:1]:
        print(symbol, [it[at].item() for it in inputs[: len(params)]], "gives", ours[at], "and NVIDIA's", theirs[at])
    return symbol if is_same.all() else None


if __name__ == "__main__":
    with multiprocessing.get_context("spawn").Pool(min(os.cpu_count(), 12)) as pool:
        passed = pool.map(executed if MODE == "run" else compiled, overloads())
    listed = set(re.findall(r'"(__(?:nv|ocml)_\w+)"', inspect.getsource(libdevice)))
    assert set(passed) == listed, f"these did not pass: {listed - set(passed)}"
    print(f"{len(listed)} symbols {'ran' if MODE == 'run' else 'compiled'}")
