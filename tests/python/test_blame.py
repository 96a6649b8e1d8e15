"""Blame and `diff` speak in the labels, paths and offsets of draw lists."""

import subprocess

import numpy as np

import vpxm

CAMERA = vpxm.Camera.from_view((0, 0, 16, 16), 10, size=(16, 16), mirror_x=False)
SQUARE = vpxm.Mesh(positions=[[0, 0, -10], [4, 0, -10], [4, 4, -10], [0, 4, -10]], polygons=[[0, 1, 2, 3]])


def save(path, colour=(1, 0, 0), x=8):
    """Two mechs that share a mesh, of which the second takes the colour and the place."""
    offsets = {"geometry_offset": 7001, "material_offset": 7002, "pose_offset": 7003}
    first = vpxm.Draw(mesh=SQUARE, diffuse=(0, 1, 0), label="gun", path="mech 1/left arm")
    world = np.eye(4) + np.eye(4, k=3) * x
    second = vpxm.Draw(mesh=SQUARE, world=world, diffuse=colour, label="gun", path="mech 2/left arm", **offsets)
    vpxm.save([vpxm.DrawList(camera=CAMERA, draws=[first, second])], path)


def lines(kind):
    done = subprocess.run([vpxm.program(), "diff", "a.bin", "b.bin"], capture_output=True, text=True, check=False)
    assert done.returncode == 1, done.stdout + done.stderr
    return [line for line in done.stdout.splitlines() if line.strip().startswith(kind)]


def test_one_colour_is_one_field_of_the_part_that_gets_the_blame(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("a.bin")
    save("b.bin", colour=(0, 0, 1))
    [field], [blame] = lines("field:"), lines("blame:")
    assert '"mech 2/left arm/gun" diffuse: [1.0, 0.0, 0.0] -> [0.0, 0.0, 1.0]' in field
    assert all(text in blame for text in ["16 pixels", '"mech 2/left arm/gun"', "byte 7002", "pose at byte 7003"])


def test_a_moved_part_is_one_matrix(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save("a.bin")
    save("b.bin", x=10)
    [field] = lines("field:")
    assert '"mech 2/left arm/gun" matrix' in field
