"""Packs: archives that a browser unpacks itself, several times faster than Python could.

A pack is gzip of one line of JSON, which maps each file's name to its size, and then the files.
playground/worker/pack.ts reads it.
"""

import gzip
import json
from io import BytesIO
from pathlib import Path
from zipfile import ZipFile

Files = dict[str, bytes]


def unzipped(path: Path) -> Files:
    """The files in a wheel or any other zip archive."""
    with ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def pack(files: Files, level: int = 6) -> bytes:
    """A pack of those files. It holds no date, so its hash is repeatable."""
    index = json.dumps({name: len(content) for name, content in files.items()})
    return gzip.compress(b"".join([index.encode(), b"\n", *files.values()]), level, mtime=0)


def unpack(content: bytes) -> Files:
    """Undo `pack`."""
    stream = BytesIO(gzip.decompress(content))
    return {name: stream.read(size) for name, size in json.loads(stream.readline()).items()}
