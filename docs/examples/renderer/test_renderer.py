"""A numpy renderer that plots each vertex, held against goldens.

Bless it with `python test_renderer.py`, and check it with `pytest test_renderer.py`.
"""

import numpy as np

import vpxm

NAME = "generated/moving-scene"
INK = (80, 255, 120)


def draw(frame: int) -> vpxm.Image:
    [scene] = vpxm.draws(f"captures/{NAME}.raw.bin", frame)
    camera = scene.camera
    image = np.zeros((camera.height, camera.width, 3), np.uint8)
    for item in scene.draws:
        points = np.insert(item.mesh.positions, 3, 1, axis=1) @ (camera.matrix @ item.world).T
        x, y, depth, _ = points[points[:, 2] >= camera.near].T
        column, row = x / depth + camera.width / 2, y / depth + camera.height / 2
        inside = (column >= 0) & (column < camera.width) & (row >= 0) & (row < camera.height)
        image[row[inside].astype(int), column[inside].astype(int)] = INK
    return image


def test_the_scene_still_draws_the_same() -> None:
    vpxm.assert_goldens(draw, NAME, golden="golden-numpy")


if __name__ == "__main__":
    print(vpxm.bless(draw, NAME, frames="0-/10", golden="golden-numpy"))
