"""Times the module's draw lists, and measures its memory: benchmark.py [FRAMES OF THE LONG RUN]

It needs Linux, for the memory. VPXM names a release build.
"""

import dataclasses
import os
import re
import sys
import time
from pathlib import Path

import numpy as np

import vpxm

ARENA = Path(__file__).parents[2] / "captures/arena.raw.bin"


def report(what, run):
    """The best of three, each of which gives its number of frames."""
    rates = []
    for _ in range(3):
        start = time.perf_counter()
        rates.append(run() / (time.perf_counter() - start))
    print(f"{what:<44}{max(rates):7.0f} frames a second")


def draw_all(scenes):
    with vpxm.Renderer() as renderer:
        return sum(renderer.draw(scene).size > 0 for scene in scenes)


def with_own_arrays(scenes):
    """Arrays that may change in place, as a board's do, must be read for each frame."""
    meshes = {draw.mesh for scene in scenes for draw in scene.draws}
    copies = {mesh: dataclasses.replace(mesh, positions=mesh.positions.copy()) for mesh in meshes}
    for scene in scenes:
        yield dataclasses.replace(scene, draws=[dataclasses.replace(it, mesh=copies[it.mesh]) for it in scene.draws])


def churn(frame):
    """A frame in which the mesh, the bitmap, the material and the names are all new."""
    mesh = vpxm.Mesh([[0, 1, 2]], np.eye(3) - (0, 0, 5 + frame / 1e5), uvs=np.eye(3)[:, :2])
    texels = np.full((32, 32), frame, np.uint32).view(np.uint8).reshape(32, 32, 4)
    texture, colour = vpxm.Texture(vpxm.Bitmap(texels)), (1, 1, frame / 1e5)
    draw = vpxm.Draw(mesh=mesh, diffuse=colour, texture=texture, label=f"shell {frame}", path=f"salvo {frame}")
    return vpxm.DrawList(camera=vpxm.Camera(64, 40), draws=[draw])


def megabytes(process):
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{process}/status").read_text())[1]) / 1024


def main(long_run=36_000):
    with vpxm.Renderer() as renderer:
        [child] = Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()
        for frame in range(long_run):
            renderer.draw(churn(frame))
            if frame + 1 in (long_run // 10, long_run):
                print(f"after {frame + 1:>6} frames: Python {megabytes('self'):.1f} MB, vpxm {megabytes(child):.1f} MB")
    report("vpxm.frames of the arena", lambda: sum(1 for _ in vpxm.frames(ARENA)))
    report("vpxm.draws of the arena", lambda: sum(1 for _ in vpxm.draws(ARENA)))
    scenes = list(vpxm.draws(ARENA))
    report("Renderer.draw of those lists", lambda: draw_all(scenes))
    scenes = list(with_own_arrays(scenes))
    report("Renderer.draw, with arrays that may change", lambda: draw_all(scenes))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
