"""The scripts in docs/examples/turret, with the vpxm that $VPXM names."""

import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

TURRET = Path(__file__).parents[2] / "docs/examples/turret"
PROFILE = ["--profile", TURRET / "turret.toml"]


def run(*command, check=True):
    return subprocess.run(command, capture_output=True, text=True, check=check)


def vpxm(*arguments):
    return run(os.environ["VPXM"], *arguments)


@pytest.fixture
def original(tmp_path):
    run(sys.executable, TURRET / "generate.py", tmp_path / "turret.raw.bin")
    return tmp_path / "turret.raw.bin"


@pytest.fixture
def translated(original):
    run(sys.executable, TURRET / "translate.py", original, original.with_name("posed.raw.bin"))
    return original.with_name("posed.raw.bin")


def test_only_the_translated_capture_replays_without_a_warning(original, translated):
    [warning] = vpxm("hash", original, *PROFILE).stderr.splitlines()
    assert "unknown action 41" in warning
    assert vpxm("hash", translated, *PROFILE).stderr == ""


def test_each_quaternion_becomes_the_same_turn_about_y(translated):
    poses = vpxm("dump", translated, "--action", "203", "--json", *PROFILE).stdout.splitlines()
    assert len(poses) == 30
    for frame, pose in enumerate(map(json.loads, poses)):
        cos, sin = math.cos(frame * 0.2), math.sin(frame * 0.2)
        expected = [cos, 0, -sin, 0, 1, 0, sin, 0, cos]
        assert pose["fields"]["rotation"] == pytest.approx(expected, abs=1e-6)
        assert pose["fields"]["position"] == [1, 5, -2]


def test_translating_replaces_no_file(original):
    before = original.read_bytes()
    assert run(sys.executable, TURRET / "translate.py", original, original, check=False).returncode
    assert original.read_bytes() == before
