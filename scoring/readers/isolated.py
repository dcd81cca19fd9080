"""Reads a file in a process of its own, wherever another project's compiled code has to see it.

A damaged file can crash such code or make it run away. Here that costs only the child, which has limits on
time and memory and none of the server's secrets in its environment. It hands back a frozen model, which
is checked like any other.
"""

import gc
import os
import pickle
import subprocess
import sys
from importlib import import_module
from pathlib import Path

from scoring.archive import refusing_damage
from scoring.errors import ModelError
from scoring.model import Model
from scoring.readers.parity import freeze, try_out
from scoring.readers.reading import Options

SECONDS = 120
MEMORY_BYTES = 4 * 2**30
_REFUSED = 3
_INHERITED = ("HOME", "LD_LIBRARY_PATH", "NUMBA_CACHE_DIR", "PATH", "SYSTEMROOT", "TMPDIR", "XDG_CACHE_HOME")
_READERS = ("XGBoost", "LightGBM", "CatBoost", "EBM", "skops", "ONNX")


def read(kind: str, data: bytes, options: Options) -> Model:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    environment |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    paths = [str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH")]
    environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))
    try:
        child = subprocess.run(
            [sys.executable, "-P", "-m", __name__],
            # Only this direction is pickled: the file travels inside as plain bytes.
            input=pickle.dumps((kind, data, options)),
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            timeout=SECONDS,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise ModelError(f"The {kind} file could not be read within {SECONDS} seconds.") from None
    if child.returncode == _REFUSED:
        raise ModelError(child.stdout.decode())
    if child.returncode:
        raise ModelError(f"The {kind} file is damaged: it stopped the process that was reading it.")
    return Model.from_bytes(child.stdout)


def _freeze(kind: str, data: bytes, options: Options) -> Model:
    if kind in _READERS:
        return freeze(import_module(f"scoring.readers.{kind.lower()}").read_file(data, options), options)
    model = Model.from_bytes(data)
    try_out(model, options)
    return model


def _serve() -> int:
    if sys.platform == "linux":
        import resource

        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # Libraries print to standard output, which must carry only the answer.
    with os.fdopen(os.dup(1), "wb") as answer:
        os.dup2(2, 1)
        kind, data, options = pickle.load(sys.stdin.buffer)
        try:
            with refusing_damage(f"{kind} file"):
                answer.write(_freeze(kind, data, options).to_bytes())
        except ModelError as error:
            answer.write(str(error).encode(errors="replace"))
            return _REFUSED
    return 0


if __name__ == "__main__":
    gc.set_threshold(20_000)  # a library makes many objects as it loads, and frees few
    status = _serve()
    gc.freeze()  # or Python would sweep them all as it ends, while the parent waits
    sys.exit(status)
