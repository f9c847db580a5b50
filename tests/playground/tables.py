"""Run the page's table reader under Node, and make workbooks for it."""

import base64
import io
import json
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from zipfile import ZIP_DEFLATED, ZipFile

from playground.assemble import limits

ROOT = Path(__file__).parents[2]

DRIVER = """
import { readFileSync } from "node:fs";
import { Unreadable } from "./choices";
import { Reader } from "./table";
import { writeTable } from "./writing";
const encoded = async (blob) => Buffer.from(await blob.arrayBuffer()).toString("base64");
const quiet = () => {};
Promise.all(JSON.parse(readFileSync(0, "utf8")).map(async ({ file, choices, added }) => {
  const reader = new Reader(Buffer.from(file, "base64"));
  try {
    const { table, pack } = await reader.read(choices, quiet);
    const csv = added && writeTable(added, await reader.layout(choices, quiet), table.mark, quiet);
    return { ...table, packed: await encoded(pack()), written: csv && await encoded(csv) };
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
    return subprocess.check_output(command, input=DRIVER.encode(), cwd=folder)


def read_all(files, added=None, **choices):
    """Each file's table, or `{"refused": message}`. Any other failure is raised."""
    raw = [file.encode() if isinstance(file, str) else file for file in files]
    jobs = [{"file": base64.b64encode(f).decode(), "choices": choices, "added": added} for f in raw]
    with TemporaryDirectory() as folder:
        program = Path(folder, "reader.cjs")
        program.write_bytes(_program())
        output = subprocess.check_output(["node", program], input=json.dumps(jobs).encode())
    tables = json.loads(output)
    for table in tables:
        table.update({k: base64.b64decode(table[k]) for k in ("packed", "written") if table.get(k)})
    return tables


def read(file, **options):
    return read_all([file], **options)[0]


def sheet(rows):
    """A sheet's XML. A tuple is a cell's attributes and content, and None is no cell."""

    def cell(value, address):
        if isinstance(value, str):
            value = 't="inlineStr"', f"<is><t>{value}</t></is>"
        attributes, content = value if isinstance(value, tuple) else ("", f"<v>{value}</v>")
        return "" if value is None else f'<c r="{address}" {attributes}>{content}</c>'

    return "".join(
        f'<row r="{i}">{"".join(cell(v, f"{chr(65 + j)}{i}") for j, v in enumerate(row))}</row>'
        for i, row in enumerate(rows, 1)
    )


def workbook(**sheets):
    """An .xlsx file of the sheets' XML, by name. Style 1 is a date."""
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    names = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
    targets = dict.fromkeys(sheets, "worksheet") | {"styles": "styles"}
    links = "".join(
        f'<Relationship Id="{name}" Type="{kind}/{part}" Target="{name}.xml"/>'
        for name, part in targets.items()
    )
    styles = '<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs>'
    parts = {
        "workbook.xml": f'<workbook xmlns:r="{kind}"><sheets>{names}</sheets></workbook>',
        "_rels/workbook.xml.rels": f"<Relationships>{links}</Relationships>",
        "styles.xml": f"<styleSheet>{styles}</styleSheet>",
    }
    for name, xml in sheets.items():
        parts[f"{name}.xml"] = f"<worksheet><sheetData>{xml}</sheetData></worksheet>"
    file = io.BytesIO()
    with ZipFile(file, "w", ZIP_DEFLATED) as archive:
        for name, xml in parts.items():
            archive.writestr(f"xl/{name}", xml)
    return file.getvalue()
