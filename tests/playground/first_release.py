"""What the first release wrote: its presets' views, and links with the states that it read."""

import base64
import json
import zlib
from pathlib import Path

_SAVED = json.loads((Path(__file__).parent / "scenes/first-release.json").read_text("utf-8"))


def _scene(link):
    packed = link.removeprefix("scene=")
    return json.loads(zlib.decompress(base64.urlsafe_b64decode(packed + "==")))


PRESETS = _SAVED["presets"]
RECORDS = [record | {"scene": _scene(record["link"])} for record in _SAVED["scenes"]]
