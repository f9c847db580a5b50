"""Every link and scene file of format version 1 opens whole."""

import json

import pytest

from playground.engine import views
from tests.playground.calls import all_presets, call, scene_text, state_of
from tests.playground.first_release import PRESETS, RECORDS

NAMED = {record["name"]: record for record in RECORDS}


def read(scene):
    return call("scenes.read", json.dumps(scene))


def assert_holds(new, old, where="state"):
    """Later releases may add keys, and change nothing else."""
    if isinstance(old, dict):
        for key in old:
            assert_holds(new[key], old[key], f"{where}.{key}")
    elif isinstance(old, list):
        for i, pair in enumerate(zip(new, old, strict=True)):
            assert_holds(*pair, f"{where}[{i}]")
    else:
        assert new == (pytest.approx(old, rel=1e-12) if isinstance(old, float) else old), where


def test_every_preset_keeps_its_name_and_view():
    assert {name: all_presets()[name][0] for name in PRESETS} == PRESETS


@pytest.mark.parametrize("name", NAMED)
def test_all_that_a_link_holds_arrives_and_is_drawn(name):
    scene, opened = NAMED[name]["scene"], read(NAMED[name]["scene"])
    assert [opened[key] for key in ("view", "preset")] == [scene["view"], scene["preset"]]
    assert opened["notice"] is None
    assert_holds(opened["state"], NAMED[name]["state"])
    for painted in views.load(scene["view"]).PAINTED:
        call(f"{scene['view']}.{painted}", opened["state"])


@pytest.mark.parametrize(
    ("name", "meaning"),
    [
        ("cuts by hand", {"rule": "risk", "hand": None, "window": None}),
        (
            "separate",
            {
                "covariance": "separate",
                "whiten": False,
                "pair": [0, 1],
                "samples": {"shown": False, "count": 10, "seed": 0},
                "reject": {"allowed": False, "cost": 0.2},
            },
        ),
        (
            "wine",
            {
                "source": "iris",
                "model": "LDA",
                "heldOut": 0.3,
                "seed": 0,
                "equalPriors": False,
                "reject": {"allowed": False, "cost": 0.2},
            },
        ),
    ],
)
def test_a_setting_that_is_left_out_means_what_it_meant(name, meaning):
    assert_holds(read(NAMED[name]["scene"] | {"settings": {}})["state"], meaning)


def test_a_scene_that_was_saved_with_a_hidden_empty_box_opens():
    record = NAMED["shared and whitened"]
    own = record["state"]["covs"]
    settings = record["scene"]["settings"] | {"separate": [[1, None, 1], *own[1:]]}
    state = read(record["scene"] | {"settings": settings})["state"]
    assert (state["covs"], state["common"]) == ([[2, 0.5, 1.5], *own[1:]], [2, 0.5, 1.5])


def test_cuts_by_hand_are_saved_while_another_rule_is_on_show():
    state = state_of("fish", rule="map", hand={"cuts": [5, 6], "actions": [0, 0, 1]})
    assert call("scenes.read", scene_text("one-feature", state))["state"] == state
