"""The steps that build the playground's files."""

import json
import subprocess
from importlib.machinery import SourceFileLoader
from pathlib import Path
from zipfile import ZipFile

import pytest

from playground.assemble.bytecode import caches
from playground.assemble.limits import typescript
from playground.assemble.packs import pack, unpack
from playground.assemble.page import publish, script_json
from playground.assemble.runtime import download_numpy, slim
from playground.assemble.stages import remainder
from playground.engine import limits


def test_an_address_changes_with_the_content_and_keeps_the_name(tmp_path):
    old, new = (publish("bayesdoc.whl", content, tmp_path) for content in (b"old", b"newer"))
    assert old["url"] != new["url"]
    assert new["url"].endswith("/bayesdoc.whl")
    assert (tmp_path / new["url"]).read_bytes() == b"newer"


def test_embedded_json_cannot_close_its_script():
    text = script_json({"label": "</script>"})
    assert "<" not in text
    assert json.loads(text) == {"label": "</script>"}


def test_slimming_keeps_code_and_licences(tmp_path):
    kept = ["numpy/a.py", "numpy/testing/b.py", "numpy-1.dist-info/licenses/include/LICENSE"]
    with ZipFile(tmp_path / "full.whl", "w") as wheel:
        for name in [*kept, "numpy/a.pyi", "numpy/lib/tests/c.py", "numpy/_core/include/d.h"]:
            wheel.writestr(name, "")
    slim(tmp_path / "full.whl", tmp_path / "slim.whl")
    with ZipFile(tmp_path / "slim.whl") as wheel:
        assert wheel.namelist() == kept


def test_bytecode_keeps_docstrings_and_is_used_without_a_look_at_the_source(tmp_path):
    source = tmp_path / "hot.py"
    ((cache, content),) = caches({str(source): b"'Kept.'\nx = 6 * 7", "a.csv": b"1,2"}).items()
    source.touch()
    Path(cache).parent.mkdir()
    Path(cache).write_bytes(content)
    names = {}
    exec(SourceFileLoader("hot", str(source)).get_code("hot"), names)
    assert (names["x"], names["__doc__"]) == (42, "Kept.")


def test_a_pack_gives_back_its_files():
    files = {"/a/é.py": b"x = 1\n", "/a/empty": b"", "/b": bytes(range(256))}
    assert unpack(pack(files)) == files


def test_files_that_no_stage_opens_are_packed_by_origin_with_mere_sources_apart():
    origins = {
        "numpy": dict.fromkeys(["/n/hot.py", "/n/hot.so", "/n/cold.py"], b""),
        "bayesdoc": dict.fromkeys(["/b/hot.py", "/b/iris.csv"], b""),
    }
    taken = {"/n/hot.so", *(f"/{folder}/__pycache__/hot.cpython-314.pyc" for folder in "nb")}
    assert {name: list(files) for name, files in remainder(origins, taken).items()} == {
        "numpy": ["/n/cold.py"],
        "numpy-sources": ["/n/hot.py"],
        "bayesdoc": ["/b/hot.py", "/b/iris.csv"],
    }


def test_a_numpy_wheel_with_the_wrong_hash_is_refused(tmp_path, capfd):
    with ZipFile(tmp_path / "numpy-0.0.1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("numpy/__init__.py", "")
    pin = tmp_path / "pin.txt"
    pin.write_text(f"--no-index\n--find-links {tmp_path}\nnumpy==0.0.1 --hash=sha256:{'0' * 64}")
    with pytest.raises(subprocess.CalledProcessError):
        download_numpy(pin, "2026_0", "3.14", tmp_path / "downloads")
    assert "DO NOT MATCH THE HASHES" in capfd.readouterr().err


def test_typescript_gets_every_limit_with_its_value():
    command = [
        Path(__file__).parents[2] / "node_modules/.bin/esbuild",
        "--loader=ts",
        "--format=cjs",
    ]
    module = subprocess.check_output(command, input=typescript(), text=True)
    program = f"{module}console.log(JSON.stringify(module.exports))"
    exported = subprocess.check_output(["node", "--input-type=commonjs", "--eval", program])
    public = {name: value for name, value in vars(limits).items() if not name.startswith("_")}
    assert json.loads(exported) == json.loads(json.dumps(public))
