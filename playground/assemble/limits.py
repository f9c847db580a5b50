"""Give the view the engine's limits: `python -m playground.assemble.limits`."""

import json
from pathlib import Path

from playground.engine import limits

TARGET = Path(__file__).parents[1] / "view/limits.ts"
HEADER = "// Written by `make limits` from playground/engine/limits.py. Make any change there.\n"


def typescript() -> str:
    """A module of constants. `as const` makes a type of each name, such as a model's."""
    return HEADER + "".join(
        f"export const {name} = {json.dumps(value, allow_nan=False)} as const;\n"
        for name, value in vars(limits).items()
        if name.isupper()
    )


def write() -> None:
    """Write the module. One that is up to date is left alone, since a bundler may be reading it."""
    text = typescript()
    if not TARGET.exists() or TARGET.read_text("utf-8") != text:
        TARGET.write_text(text, "utf-8")


if __name__ == "__main__":
    write()
