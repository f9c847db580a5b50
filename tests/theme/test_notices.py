"""The built site credits what it bundles."""

import json
import re

import pytest

from theme.notices import ROOT, RULE, licence_in


@pytest.fixture(scope="module")
def notices():
    _, *parts = (ROOT / "site/notices.txt").read_text("utf-8-sig").split(f"\n{RULE}\n")
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize(
    ("title", "words"),
    [
        ("bayesdoc", "MIT License"),
        ("Data sets", "Fisher"),
        ("Pyodide", "Mozilla Public License Version 2.0"),
        ("CPython", "PYTHON SOFTWARE FOUNDATION LICENSE"),
        ("Linked into Pyodide: Emscripten", "Emscripten authors"),
        ("Linked into Pyodide: musl", "Rich Felker"),
        ("NumPy", "NumPy Developers"),
        ("katex", "Khan Academy"),
        ("KaTeX's fonts", "Reserved Font Name KaTeX_Main"),
        ("@fontsource-variable/inter", "SIL OPEN FONT LICENSE"),
        ("mkdocs-material", "Martin Donath"),
        ("Bundled in mkdocs-material: lunr", "Oliver Nightingale"),
    ],
)
def test_a_part_comes_with_its_own_terms(notices, title, words):
    assert any(words in text for name, text in notices.items() if name.startswith(title))


def test_every_package_that_the_scripts_and_styles_import_is_credited(notices):
    declared = json.loads((ROOT / "package.json").read_bytes())
    packages = declared["dependencies"] | declared["devDependencies"]
    sources = [
        path.read_text("utf-8")
        for folder in ("playground", "theme")
        for path in (ROOT / folder).rglob("*")
        if path.suffix in (".ts", ".css")
    ]
    imported = {name for name in packages if re.search(f'"{name}["/]', "".join(sources))}
    assert {"katex", "lit-html"} <= imported
    assert imported <= {title.split()[0].lower() for title in notices}


@pytest.mark.parametrize(
    ("symbol", "holder"),
    [
        (b"__cxa_throw", "LLVM Exceptions"),
        (b"ffi_call", "Anthony Green"),
        (b"deflateInit", "Jean-loup Gailly"),
        (b"BZ2_", "Julian R Seward"),
        (b"ZSTD_", "Meta Platforms"),
        (b"XML_Parse", "Thai Open Source Software Center"),
        (b"mpd_", "Stefan Krah"),
        (b"Hacl_", "HACL* Contributors"),
    ],
)
def test_a_c_library_in_the_runtime_is_credited(notices, symbol, holder):
    assert symbol in (ROOT / "node_modules/pyodide/pyodide.asm.wasm").read_bytes()
    assert any(holder in text for name, text in notices.items() if "Pyodide" in name)


def test_a_package_with_no_licence_file_fails_the_build(tmp_path):
    (tmp_path / "license.svg").touch()
    with pytest.raises(FileNotFoundError, match="no licence file"):
        licence_in(tmp_path)
