"""The scene format, which links and files share. docs/playground.md describes it."""

import json
from collections.abc import Callable
from typing import Any

import bayesdoc as bd
from playground.engine.limits import MODEL_FILE, SCENE_FORMAT, SCENE_VERSION
from playground.engine.views import VIEWS, Scene, load

__all__ = ["read", "write"]

_OPENING = f"""\
import bayesdoc as bd

# The file that you opened. No link holds it.
with open("{MODEL_FILE}", encoding="utf-8") as file:
    model = bd.from_json(file.read())

model
"""


def read(text: str) -> dict[str, Any]:
    """Open the text of a scene or of a saved model: its `view`, `state`, `preset` and `notice`.

    If `beside` is true, the page must keep the text, for the state's code to open.
    """
    text = text.removeprefix("\ufeff")
    try:
        document = json.loads(text)
    except (ValueError, RecursionError):
        raise ValueError("It is not JSON, or it is damaged.") from None
    kind = document.get("format") if isinstance(document, dict) else None
    notices: list[str] = []
    if kind == SCENE_FORMAT:
        view, scene = _scene(document)
    elif kind == "bayesdoc.BayesClassifier":
        view, scene = _model(bd.BayesClassifier.from_json(text), notices.append)
    elif isinstance(kind, str) and kind.startswith("bayesdoc."):
        view, scene = "python", _beside_code(bd.from_json(text), notices.append)
    else:
        raise ValueError("It is neither a scene nor a model written by to_json().")
    state = load(view).read(scene, notices.append)
    preset = document.get("preset")
    opened = {"view": view, "state": state, "preset": preset, "notice": " ".join(notices) or None}
    return opened | {"beside": scene.code is _OPENING}


def write(request: dict[str, Any]) -> dict[str, Any]:
    """Return the parts of a scene that come from the `state` of a `view`."""
    scene = load(request["view"]).write(request["state"])
    problem = None if scene.problem is None else json.loads(scene.problem.to_json())
    return {"problem": problem, "settings": scene.settings, "code": scene.code}


def _scene(document: dict[str, Any]) -> tuple[str, Scene]:
    version, view = document.get("version"), document.get("view")
    if version != SCENE_VERSION:
        raise ValueError(
            f"It has format version {version!r:.20}, "
            f"and this playground reads version {SCENE_VERSION}."
        )
    if view not in VIEWS:
        raise ValueError(f"There is no view {view!r:.40}.")
    saved, settings, code = map(document.get, ("problem", "settings", "code"))
    if not isinstance(settings, dict | None) or not isinstance(code, str | None):
        raise ValueError("Its settings must be an object, and its code must be text.")
    problem = None if saved is None else bd.BayesClassifier.from_json(json.dumps(saved))
    return view, Scene(problem, settings or {}, code)


def _beside_code(saved: Any, notify: Callable[[str], None]) -> Scene:
    """A fitted model may hold rows, so it stays out of the code, which goes into links."""
    notify(f"No view has controls for a saved {type(saved).__name__}, so this code opens it.")
    return Scene(None, code=_OPENING)


def _model(problem: bd.BayesClassifier, notify: Callable[[str], None]) -> tuple[str, Scene]:
    for view in VIEWS:
        if load(view).accepts(problem):
            return view, Scene(problem)
    notify("No view has controls for a model of this kind or size, so here it is as code.")
    return "python", Scene(problem)
