"""The examples of the decoder and profile pages, with the vpxm that $VPXM names."""

import math
import os
import re
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vpxm

DOCS = Path(__file__).parents[2] / "docs"
TURRET = DOCS / "examples/turret"
PROFILE = TURRET / "turret.toml"
DECODER = shlex.join([sys.executable, "-B", str(TURRET / "decoder.py")]) + " {capture} {frames}"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, check=True)


@pytest.fixture
def turret(tmp_path):
    run(sys.executable, TURRET / "generate.py", tmp_path / "turret.raw.bin")
    return tmp_path / "turret.raw.bin"


def test_only_the_decoder_replays_without_a_warning(turret):
    [warning] = run(vpxm.program(), "hash", turret, "--profile", PROFILE).stderr.splitlines()
    assert "unknown action 41" in warning
    assert run(vpxm.program(), "hash", turret, "--decoder", DECODER).stderr == ""


def dish(scene):
    return next(draw for draw in scene.draws if np.allclose(draw.diffuse, 0.8))


def test_each_quaternion_becomes_the_same_turn_about_y(turret):
    scenes = list(vpxm.draws(turret, decoder=DECODER))
    assert len(scenes) == 30
    for frame, scene in enumerate(scenes):
        head = next(draw for draw in scene.draws if draw.path == dish(scene).path.rpartition("/")[0])
        cos, sin = math.cos(frame * 0.2), math.sin(frame * 0.2)
        expected = [[cos, 0, sin, 1], [0, 1, 0, 5], [-sin, 0, cos, -2], [0, 0, 0, 1]]
        assert np.allclose(head.world @ expected, dish(scene).world, atol=1e-5)


@pytest.mark.filterwarnings("ignore::vpxm.CaptureWarning")
def test_the_decoder_and_the_profile_draw_the_same_but_for_the_dish(turret):
    hide = dish(next(vpxm.draws(turret, 0, decoder=DECODER))).geometry
    for frame in 0, 17:
        [decoded] = vpxm.frames(turret, frame, decoder=DECODER, hide=hide)
        [profiled] = vpxm.frames(turret, frame, profile=PROFILE, hide=hide)
        assert decoded.std() > 10 and (abs(decoded.astype(int) - profiled).max(axis=2) > 1).mean() < 0.001


def test_the_hinge_turns_a_dcs_and_keeps_its_position(turret, tmp_path):
    hinge = re.search(r"```toml\n(\[actions\.42].*?)```", (DOCS / "writing-a-profile.md").read_text(), re.DOTALL)[1]
    (tmp_path / "hinge.toml").write_text(PROFILE.read_text() + hinge)
    with (tmp_path / "hinge.bin").open("wb") as out:
        for _, action, data in vpxm.messages(turret):
            if action == 41:
                dcs, w, _, y = struct.unpack_from("<I3f", data)
                action, data = 42, struct.pack("<I2f", dcs, 2 * w * y, w * w - y * y)
            out.write(b"VPXM" + struct.pack("<2I", len(data) + 4, action) + data)
    [hinged] = vpxm.draws(tmp_path / "hinge.bin", 12, profile=tmp_path / "hinge.toml")
    [decoded] = vpxm.draws(turret, 12, decoder=DECODER)
    assert np.allclose(dish(hinged).world, dish(decoded).world, atol=1e-5)


def test_the_cpp_example_draws_its_triangle(tmp_path):
    source, program = DOCS / "examples/records/triangle.cpp", tmp_path / "triangle"
    run(os.environ.get("CXX", "c++"), "-std=c++11", "-Wall", "-Werror", source, "-o", program)
    capture = tmp_path / "triangle.raw.bin"
    capture.write_bytes(subprocess.run([program], capture_output=True, check=True).stdout)
    images = list(vpxm.frames(capture, ss=1, gamma="linear"))
    assert len(images) == 10
    for frame, image in enumerate(images):
        rows, columns = np.nonzero((image == (255, 128, 0)).all(axis=2))
        assert (columns.min(), columns.max(), rows.max()) == (120 + 10 * frame, 199 + 10 * frame, 139)
        assert tuple(image[0, 0]) == (0, 0, 64)
    [scene] = vpxm.draws(capture, 0)
    assert (scene.frame_rate, scene.draws[0].path, scene.draws[0].label) == (30, "sign", "face")
