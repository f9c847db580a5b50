"""Compile Python ahead of time, so that the browser need not.

Bytecode belongs to one version of Python, so this runs in Pyodide itself, under Node:

    node playground/assemble/in-pyodide.mjs playground.assemble.bytecode runtime BUILD
    node playground/assemble/in-pyodide.mjs playground.assemble.bytecode library BUILD
"""

import marshal
import sys
from collections.abc import Mapping
from importlib.util import MAGIC_NUMBER, cache_from_source, source_hash
from pathlib import Path

from playground.assemble.packs import pack
from playground.assemble.sources import library, runtime

_UNCHECKED_HASH = (1).to_bytes(4, "little")


def compiled(name: str, source: bytes) -> bytes:
    """The contents of a .pyc file that holds no date, and is used without a look at its source."""
    code = compile(source, name, "exec", dont_inherit=True)
    return MAGIC_NUMBER + _UNCHECKED_HASH + source_hash(source) + marshal.dumps(code)


def caches(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """The bytecode of the modules among these files, at the paths where Python looks for it."""
    modules = (name for name in files if name.endswith(".py"))
    return {cache_from_source(name): compiled(name, files[name]) for name in modules}


if __name__ == "__main__":
    part, build = sys.argv[1], Path(sys.argv[2])
    origins = {"runtime": runtime, "library": library}[part](build).values()
    files = {name: content for origin in origins for name, content in origin.items()}
    (build / part).mkdir(exist_ok=True)
    (build / part / "bytecode.pack").write_bytes(pack(caches(files), level=0))
