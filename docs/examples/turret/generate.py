"""Writes a generated capture in the made-up protocol of turret.h: generate.py OUT"""

import itertools
import math
import struct
import sys
from pathlib import Path

INIT, CREATE, FLUSH, DRAW, LIST_ADD, VERTS, CONNS, CAMERA = 0, 1, 3, 9, 11, 23, 25, 31
SEND_TEXELS, MOVE_MANY, SPIN = 27, 40, 41
TEXTURE, VIEW, LIGHT, DCS, GEOGROUP, GEOMETRY, MATERIAL, FOG = 2, 3, 4, 5, 9, 10, 11, 15
DCS_VISIBLE = 4
FRAMES = 30

Vector = tuple[float, float, float]


def pack(*values: float) -> bytes:
    """Packs each int as a u32 and each float as an f32."""
    return b"".join(struct.pack("<f" if isinstance(v, float) else "<I", v) for v in values)


def matrix(yaw: float, at: Vector) -> list[float]:
    cos, sin = math.cos(yaw), math.sin(yaw)
    return [cos, 0.0, sin, at[0], 0.0, 1.0, 0.0, at[1], -sin, 0.0, cos, at[2]]


class Host:
    def __init__(self) -> None:
        self.data = bytearray()
        self.names = itertools.count(0x1000, 0x80)

    def send(self, action: int, payload: bytes) -> None:
        self.data += b"VPXM" + pack(len(payload) + 4, action) + payload

    def node(self, kind: int, *members: float) -> int:
        name = next(self.names)
        self.send(CREATE, pack(kind, name))
        self.send(FLUSH, pack(name, kind, *members))
        return name

    def geogroup(self, colour: Vector, geometry: int, texture: int = 0) -> int:
        material = self.node(MATERIAL, texture, *[0] * 9, *colour, *[0] * 8)
        group = self.node(GEOGROUP, *[0] * 14, material, 0, 0, 0)
        self.send(LIST_ADD, pack(group, geometry))
        return group

    def geometry(self, form: int, vertices: list[list[float]]) -> int:
        name, count = self.node(GEOMETRY, form), len(vertices)
        self.send(VERTS, pack(name, 0, count, len(vertices[0]), 1, 1, 5, count, 1.0))
        self.send(VERTS, pack(*itertools.chain(*vertices)))
        return name

    def box(self, colour: Vector, low: Vector, high: Vector) -> int:
        name = self.geometry(0, [list(corner) for corner in itertools.product(*zip(low, high, strict=True))])
        faces = ["0132", "4675", "0451", "2376", "0264", "1573"]
        self.send(CONNS, pack(name, 6, 5, 0))
        self.send(CONNS, pack(*(int(index) for face in faces for index in face + face[0])))
        return self.geogroup(colour, name)

    def ground(self) -> int:
        texture = self.node(TEXTURE)
        self.send(SEND_TEXELS, struct.pack("<IHH", texture, 8, 8))
        texels = [0xA3C8 if (x < 4) == (y < 4) else 0x7AA5 for y in range(8) for x in range(8)]
        self.send(SEND_TEXELS, struct.pack("<64H", *texels))
        corners = itertools.product((-400.0, 400.0), repeat=2)
        strip = self.geometry(1, [[x, 0.0, z, x / 24, z / 24] for x, z in corners])
        return self.geogroup((1.0, 1.0, 1.0), strip, texture)

    def dcs(self, group: int, at: Vector, child: int = 0, sibling: int = 0) -> int:
        host = 0x0810_0000 + len(self.data)
        return self.node(DCS, host, DCS_VISIBLE, child, sibling, group, *matrix(0.0, at))


def capture() -> bytes:
    host = Host()
    host.send(INIT, b"/generated~turret\0")
    lamp_group = host.box((1.0, 0.1, 0.05), (-1.0, 0.0, -1.0), (1.0, 2.0, 1.0))
    dish_group = host.box((0.8, 0.8, 0.8), (-4.0, 0.0, -0.3), (4.0, 3.0, 0.3))
    gun_group = host.box((0.1, 0.1, 0.12), (-0.7, -0.7, 0.0), (0.7, 0.7, 12.0))
    head_group = host.box((0.2, 0.35, 0.15), (-4.0, 0.0, -4.0), (4.0, 5.0, 4.0))
    base_group = host.box((0.4, 0.4, 0.45), (-6.0, 0.0, -6.0), (6.0, 8.0, 6.0))
    lamp = host.dcs(lamp_group, (-2.5, 5.0, 2.5))
    dish = host.dcs(dish_group, (1.0, 5.0, -2.0), sibling=lamp)
    gun = host.dcs(gun_group, (0.0, 2.5, 4.0), sibling=dish)
    head = host.dcs(head_group, (0.0, 8.0, 0.0), child=gun)
    far_base = host.dcs(base_group, (60.0, 0.0, -120.0))
    base = host.dcs(base_group, (0.0, 0.0, 0.0), child=head, sibling=far_base)
    root = host.dcs(host.ground(), (0.0, 0.0, 0.0), child=base)
    fog = host.node(FOG, 40.0, 320.0, 0x4D_80_B3)
    lens = [-1.0, -0.615, 1.0, 0.615, 1.3, 416.0, 256.0, 2.0, 12000.0, 0.3, 0.5, 0.7]
    view = host.node(VIEW, root, fog, 0, 0, *lens, *[0] * 8)
    host.send(LIST_ADD, pack(view, host.node(LIGHT, 1, 0.3, 0.3, 0.35, 0.0, 0.0, 0.0)))
    host.send(LIST_ADD, pack(view, host.node(LIGHT, 2, 0.8, 0.75, 0.6, 0.4, 0.8, 0.45)))
    for frame in range(FRAMES):
        host.send(CAMERA, pack(0, view, -1.0, 0.0, 0.0, 0.0, 0.98, -0.2, 0.0, 0.2, 0.98, 14.0, 18.0, 36.0))
        recoil = 4.0 - frame % 5 * 0.4
        moves = [head, *matrix(frame * 0.04, (0.0, 8.0, 0.0)), gun, *matrix(0.0, (0.0, 2.5, recoil))]
        host.send(MOVE_MANY, pack(2, *moves))
        half = frame * 0.1
        host.send(SPIN, pack(dish, math.cos(half), 0.0, math.sin(half), 0.0, 1.0, 5.0, -2.0))
        flags = DCS_VISIBLE * (frame % 10 < 5)
        host.send(FLUSH, pack(lamp, DCS, 0x0810_0000, flags, 0, 0, lamp_group, *matrix(0.0, (-2.5, 5.0, 2.5))))
        host.send(DRAW, pack(0))
    return bytes(host.data)


if __name__ == "__main__":
    Path(sys.argv[1]).write_bytes(capture())
