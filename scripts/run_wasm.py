"""`wasmtime run MODULE [ARGUMENT...]`, on the engine of PyPI's `wasmtime`, which comes without that command."""

import sys

import wasmtime


def run(arguments: list[str]) -> int:
    engine = wasmtime.Engine()
    linker = wasmtime.Linker(engine)
    linker.define_wasi()
    system = wasmtime.WasiConfig()
    system.argv = arguments
    system.inherit_stdin()
    system.inherit_stdout()
    system.inherit_stderr()
    store = wasmtime.Store(engine)
    store.set_wasi(system)
    start = linker.instantiate(store, wasmtime.Module.from_file(engine, arguments[0])).exports(store)["_start"]
    assert isinstance(start, wasmtime.Func)
    try:
        start(store)
    except wasmtime.ExitTrap as ending:
        return ending.code
    return 0


if __name__ == "__main__":
    if len(sys.argv) < 3 or sys.argv[1] != "run":
        sys.exit("usage: wasmtime run MODULE [ARGUMENT...]")
    sys.exit(run(sys.argv[2:]))
