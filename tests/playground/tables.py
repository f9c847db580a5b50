"""Run the page's CSV reader under Node."""

import base64
import json
import subprocess
from functools import cache
from pathlib import Path

from playground.assemble import limits

ROOT = Path(__file__).parents[2]

DRIVER = """
import { readFileSync } from "node:fs";
import { Unreadable } from "./cells";
import { readTable, writeTable } from "./table";
const encoded = async (blob) => Buffer.from(await blob.arrayBuffer()).toString("base64");
Promise.all(JSON.parse(readFileSync(0, "utf8")).map(async ({ file, choices, added }) => {
  const bytes = Buffer.from(file, "base64");
  try {
    const table = readTable(bytes, choices);
    const written = added && await encoded(writeTable(added, { ...table, bytes }));
    return { ...table, packed: await encoded(table.packed), written };
  } catch (error) {
    if (error instanceof Unreadable) return { refused: error.message };
    throw error;
  }
})).then((tables) => console.log(JSON.stringify(tables)));
"""


@cache
def _program():
    limits.write()
    command = [ROOT / "node_modules/.bin/esbuild", "--bundle", "--minify", "--platform=node"]
    folder = ROOT / "playground/view/data/reader"
    return subprocess.check_output(command, input=DRIVER, cwd=folder, encoding="utf-8")


def read_all(files, added=None, **choices):
    """Each file's table, or `{"refused": message}`. Any other failure is raised."""
    raw = [file.encode() if isinstance(file, str) else file for file in files]
    jobs = [{"file": base64.b64encode(f).decode(), "choices": choices, "added": added} for f in raw]
    command = ["node", "--input-type=commonjs", "--eval", _program()]
    tables = json.loads(subprocess.check_output(command, input=json.dumps(jobs).encode()))
    for table in tables:
        table.update({k: base64.b64decode(table[k]) for k in ("packed", "written") if table.get(k)})
    return tables


def read(file, **options):
    return read_all([file], **options)[0]
