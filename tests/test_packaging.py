"""The library as a user would install it, and the tools as the Makefile installs them."""

import re
import shutil
import subprocess
import sys
import tarfile
import venv
from email import message_from_bytes
from importlib.metadata import version
from pathlib import Path
from zipfile import ZipFile

import pytest

ROOT = Path(__file__).parents[1]

CLASSIFY = """
import importlib.metadata, pathlib, sys
import bayesdoc as bd

print(*sorted(package.name for package in importlib.metadata.distributions()))
print(pathlib.Path(bd.__file__).is_relative_to(sys.prefix))
print(*bd.datasets.fish().predict([3.0, 6.9, 7.1, 12.0]), sep=", ")

X, y = bd.datasets.iris()
model = bd.LDA(loss=bd.Loss.zero_one(sorted(set(y))).with_reject(0.1)).fit(X, y)
saved = bd.BayesClassifier.from_json(model.classifier_.to_json())
print(*saved.predict(X[[0, 50, 70, 100]]), sep=", ")
"""


def run(*command, cwd):
    result = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the work tree as it stands, so that uncommitted changes are tested."""
    copy = tmp_path_factory.mktemp("repository")
    shutil.copy(ROOT / ".gitignore", copy)
    run("git", "init", "--quiet", cwd=copy)
    run("git", f"--git-dir={copy / '.git'}", f"--work-tree={ROOT}", "add", ".", cwd=ROOT)
    author = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    run("git", *author, "commit", "--quiet", "--no-gpg-sign", "--no-verify", "-m", "Test", cwd=copy)
    return copy


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    """A folder with the source distribution, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    run(sys.executable, "-m", "build", "--no-isolation", "--outdir", folder, cwd=ROOT)
    return folder


@pytest.fixture
def wheel(release):
    (built,) = release.glob("*.whl")
    return built


@pytest.fixture
def sdist(release):
    (built,) = release.glob("*.tar.gz")
    return built


def library_files():
    return {
        path.relative_to(ROOT).as_posix()
        for path in (ROOT / "bayesdoc").rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }


def test_sdist_holds_what_builds_the_wheel_and_nothing_else(sdist):
    with tarfile.open(sdist) as archive:
        shipped = {name.partition("/")[2] for name in archive.getnames()}
    # Hatchling always adds .gitignore, since it decides what a build takes.
    about = {".gitignore", "CHANGELOG.md", "LICENSE", "PKG-INFO", "README.md", "pyproject.toml"}
    assert shipped == library_files() | about


def test_wheel_holds_the_whole_library_and_nothing_else(wheel):
    with ZipFile(wheel) as archive:
        shipped = {name for name in archive.namelist() if ".dist-info/" not in name}
    assert shipped == library_files()
    assert "bayesdoc/py.typed" in shipped
    assert not [name for name in shipped if Path(name).name.startswith(("test_", "conftest"))]


def test_wheel_is_pure_python_and_needs_only_numpy(wheel):
    with ZipFile(wheel) as archive:
        (name,) = (name for name in archive.namelist() if name.endswith(".dist-info/METADATA"))
        metadata = message_from_bytes(archive.read(name))
    assert wheel.name.endswith("-py3-none-any.whl")
    assert metadata["Requires-Python"] == ">=3.11"
    assert [need for need in metadata.get_all("Requires-Dist") if "extra" not in need] == [
        "numpy>=2"
    ]


@pytest.mark.parametrize("source", ["wheel", "sdist", "repository"])
def test_clean_install_fits_saves_and_decides_with_only_numpy(source, request, tmp_path):
    path = request.getfixturevalue(source)
    requirement = f"git+{path.as_uri()}" if source == "repository" else path
    venv.create(tmp_path / "venv", symlinks=True)
    python = tmp_path / "venv/bin/python"
    # A constraint installs nothing: NumPy arrives only if the library asks for it.
    (tmp_path / "pins.txt").write_text(f"numpy=={version('numpy')}")
    pip = [sys.executable, "-m", "pip", "--python", python]
    run(*pip, "install", "--no-compile", "--constraint=pins.txt", requirement, cwd=tmp_path)

    assert run(python, "-I", "-c", CLASSIFY, cwd=tmp_path).splitlines() == [
        "bayesdoc numpy",
        "True",
        "salmon, salmon, sea bass, sea bass",
        "setosa, versicolor, reject, virginica",
    ]


def requirements(name):
    lines = (ROOT / "requirements" / name).read_text("utf-8").splitlines()
    return [line for line in lines if line and not line.startswith(("#", "--requirement "))]


def test_each_version_is_exact_and_stated_once():
    pins = requirements("pins.txt")
    assert all(re.fullmatch(r"[a-z0-9-]+==[\w.]+", pin) for pin in pins)
    names = [pin.partition("==")[0] for pin in pins]
    assert len(names) == len(set(names))
    lists = {path.name for path in ROOT.glob("requirements/*.txt")}
    lists -= {"pins.txt", "numpy-wasm.txt", "oldest-sklearn.txt"}
    wanted = {line.partition("[")[0] for name in lists for line in requirements(name)}
    assert wanted <= set(names)


def test_the_environment_grows_by_lists_of_pinned_packages(tmp_path, monkeypatch):
    (tmp_path / "wheels").mkdir()
    for name, need in {"tool": "part", "part": "", "tables": "absent"}.items():
        for number in "12":
            with ZipFile(tmp_path / f"wheels/{name}-{number}-py3-none-any.whl", "w") as wheel:
                about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {number}\n"
                files = {
                    "METADATA": about + (need and f"Requires-Dist: {need}\n"),
                    "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
                    "RECORD": f"{name}-{number}.dist-info/METADATA,,\n",
                }
                for file, text in files.items():
                    wheel.writestr(f"{name}-{number}.dist-info/{file}", text)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PIP_FIND_LINKS", str(tmp_path / "wheels"))
    shutil.copytree(ROOT / "scripts", tmp_path / "scripts")
    (tmp_path / "requirements").mkdir()
    (tmp_path / "requirements/site.txt").write_text("tool")
    (tmp_path / "requirements/data.txt").write_text("tables")
    venv.create(tmp_path / "venv", symlinks=True, with_pip=True)
    python = tmp_path / "venv/bin/python"

    def add(name, pins):
        (tmp_path / "requirements/pins.txt").write_text("\n".join(pins))
        command = [python, "scripts/install.py", name]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)

    refusal = add("site", ["tool==1"])
    assert refusal.returncode == 1
    assert refusal.stderr.endswith("and try again:\npart==2\n")
    assert not (tmp_path / "venv/installed/site").exists()
    assert add("site", ["tool==1", "part==1"]).returncode == 0

    pins = ["part==2", "tables==1", "tool==1"]
    assert add("data", pins).returncode == 0
    assert run(python, "-m", "pip", "freeze", cwd=tmp_path).split() == pins
    assert {stamp.name for stamp in (tmp_path / "venv/installed").iterdir()} == {"data", "site"}
