"""A wireframe renderer for `vpxm check --renderer`: draw.py CAPTURE FRAMES

It reads only as much of the protocol as captures/generated/moving-scene.raw.bin needs.
"""

import struct
import sys
from collections.abc import Iterator
from pathlib import Path

WIDTH, HEIGHT = 416, 256
FOCAL_LENGTH = 1.3 * WIDTH / 2
NEAR = 2.0
INK = bytes([80, 255, 120])
DRAW_SCENE, VERTICES, POLYGONS, CAMERA = 9, 23, 25, 31


def records(data: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(data):
        length, action = struct.unpack_from("<II", data, at + 4)
        yield action, data[at + 12 : at + 8 + length]
        at += 8 + length


class Scene:
    def __init__(self) -> None:
        self.camera: tuple[float, ...] = (1, 0, 0, 0, 1, 0, 0, 0, 1, 0, 0, 0)
        # By action and geometry: the words in an item, and the data.
        self.uploads: dict[tuple[int, int], tuple[int, bytearray]] = {}
        self.receiving, self.bytes_due = bytearray(), 0

    def apply(self, action: int, payload: bytes) -> None:
        if action == CAMERA:
            self.camera = struct.unpack_from("<12f", payload, 8)
        elif action in (VERTICES, POLYGONS) and self.bytes_due > 0:
            self.receiving += payload
            self.bytes_due -= len(payload)
        elif action in (VERTICES, POLYGONS):
            name, count, words = struct.unpack_from("<I4xII" if action == VERTICES else "<III", payload)
            self.receiving, self.bytes_due = bytearray(), count * words * 4
            self.uploads[action, name] = words, self.receiving

    def project(self, point: tuple[float, ...]) -> complex | None:
        offset = [point[axis] - self.camera[9 + axis] for axis in range(3)]
        x, y, z = (sum(self.camera[3 * row + axis] * offset[axis] for axis in range(3)) for row in range(3))
        return complex(WIDTH, HEIGHT) / 2 + complex(x, y) * FOCAL_LENGTH / z if -z >= NEAR else None

    def draw(self) -> bytearray:
        rgb = bytearray(WIDTH * HEIGHT * 3)
        for (action, name), (corners, loops) in self.uploads.items():
            if action == POLYGONS:
                floats, vertices = self.uploads[VERTICES, name]
                points = [self.project(vertex) for vertex in struct.iter_unpack(f"<{floats}f", vertices)]
                for loop in struct.iter_unpack(f"<{corners}I", loops):
                    for corner in range(corners - 1):
                        draw_line(rgb, points[loop[corner]], points[loop[corner + 1]])
        return rgb


def draw_line(rgb: bytearray, start: complex | None, end: complex | None) -> None:
    if start is None or end is None:
        return
    steps = int(abs(end - start)) + 1
    for point in (start + (end - start) * step / steps for step in range(steps + 1)):
        if 0 <= point.real < WIDTH and 0 <= point.imag < HEIGHT:
            at = (int(point.imag) * WIDTH + int(point.real)) * 3
            rgb[at : at + 3] = INK


def main(capture: Path, frames: Path) -> None:
    wanted = set(map(int, frames.read_text().split()))
    scene, frame = Scene(), 0
    # Every record is applied, but only the wanted frames are drawn.
    for action, payload in records(capture.read_bytes()):
        scene.apply(action, payload)
        if action == DRAW_SCENE:
            if frame in wanted:
                sys.stdout.buffer.write(b"P6 %d %d 255\n" % (WIDTH, HEIGHT) + scene.draw())
                sys.stdout.buffer.flush()
            frame += 1


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
