"""Turns draw lists into records, and sends only what has changed. docs/decoder-records.md describes them."""

import struct
import weakref
import zlib
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from ._arrays import affine, expect, numbers, whole
from ._bodies import SEALED, bitmap_body, mesh_body, source, view_body
from ._program import Error
from ._scene import Bitmap, Draw, DrawList, Mesh, Texture


class Kind(IntEnum):
    CLOCK = 2
    START = 16
    VIEW = 17
    BITMAP = 18
    TEXTURE = 19
    MATERIAL = 20
    MESH = 21
    GROUP = 22
    DRAW = 23
    ORDER = 24
    FREE = 25
    PART = 26


VERSION = 1
#: With no view before it, it stands for a frame that was skipped.
COMMIT = b"VPXM" + struct.pack("<2I", 4, 9)
PART_BYTES = 8 << 20
MAX_NAME = 2**32 - 1
#: Our own names for nodes: few enough digits to read, and enough that two seldom clash.
OWN_NAMES = range(10**7, 10**8)
MAX_PATH_PARTS = 250
MAX_FRAME_RATE = 600
#: A mesh or bitmap that no draw uses stays this long, if the user still has it.
IDLE_FRAMES = 600

NODE_HEAD = struct.Struct("<IqI")
TEXTURE_BODY = struct.Struct("<2I4f")
MATERIAL_BODY = struct.Struct("<2I7f")
#: It keeps the top three rows of a matrix.
DRAW_BODY = struct.Struct("<4I96s")
DOUBLE = np.dtype("<f8")
SIDES = {"both": 0, "front": 1, "back": 2}
LAST_ROW = struct.pack("<4d", 0, 0, 0, 1)


def record(kind: Kind, body: bytes) -> bytes:
    if len(body) > PART_BYTES:
        *parts, last = (body[at : at + PART_BYTES] for at in range(0, len(body), PART_BYTES))
        return b"".join([*(record(Kind.PART, part) for part in parts), record(kind, last)])
    return b"VPXM" + struct.pack("<I4sI", len(body) + 8, b"vpxm", kind) + body


def start(frame_rate: float) -> bytes:
    return record(Kind.START, struct.pack("<Id", VERSION, frame_rate))


class Node(NamedTuple):
    """What vpxm holds under one name."""

    name: int
    kind: Kind
    offset: int | None
    body: bytes


#: Says which nodes of two frames are the same one. Each kind's keys have a length and types of their own.
Key = tuple[Any, ...]
#: The mesh or bitmap that last gave a node its body, and in which frame.
Upload = tuple["weakref.ref[Mesh | Bitmap]", int]


class Writer:
    """Knows what vpxm holds. A list that raises an error changes nothing, so the next one can still be written."""

    def __init__(self) -> None:
        self.frame_rate: float | None = None
        self.held = Holdings()
        self.next_number = 0

    def frame(self, scene: DrawList) -> bytes:
        """The records of the next frame. Its own number, if it has one, is the clock for scrolling."""
        expected = self.next_number
        expect(scene, f"frame {expected}", DrawList)
        number = expected if scene.frame is None else whole(scene.frame, "frame", 0, MAX_NAME)
        try:
            rate = float(numbers(scene.frame_rate, "frame_rate"))
            if not 1 <= rate <= MAX_FRAME_RATE:
                raise Error(f"frame_rate must be from 1 to {MAX_FRAME_RATE}, not {rate}")
            if not isinstance(scene.draws, Iterable):
                raise Error(f"draws must be a list, not a {type(scene.draws).__name__}")
            draws, held, view = list(scene.draws), Holdings(), view_body(scene)
            reserved = _geometries(draws)
            restarts = rate != self.frame_rate or not reserved.isdisjoint(self.held.own_names)
            changes = Changes(Holdings() if restarts else self.held, held, reserved).to_draw(draws)
        except Error as error:
            raise Error(f"frame {number}: {error}") from None
        opening = start(rate) if restarts else b""
        clock = record(Kind.CLOCK, struct.pack("<I", number)) if number != expected else b""
        self.frame_rate, self.held, self.next_number = rate, held, number + 1
        return b"".join([opening, changes, record(Kind.VIEW, view), clock, COMMIT])

    def skip(self, count: int) -> bytes:
        """The records of frames that are not drawn."""
        self.next_number += count
        if self.frame_rate is not None:
            return COMMIT * count
        self.frame_rate = DrawList().frame_rate
        return start(self.frame_rate) + COMMIT * count


class Holdings:
    """The nodes that vpxm holds after a frame."""

    def __init__(self) -> None:
        self.nodes: dict[Key, Node] = {}
        self.uploads: dict[Key, Upload] = {}
        self.bodies: dict[Mesh | Bitmap, bytes] = {}
        self.order: list[int] = []
        #: The names that we have chosen, and those that the user has.
        self.own_names: set[int] = set()
        self.geometries: set[int] = set()
        self.frames = 0


class Changes:
    """Fills in ``new``, and writes the records that lead to it from ``old``."""

    def __init__(self, old: Holdings, new: Holdings, reserved: set[int]) -> None:
        self.old, self.new = old, new
        new.own_names, new.frames = old.own_names.copy(), old.frames + 1
        self.records: list[bytes] = []
        self.groups = {"": 0}
        self.meshes: dict[Hashable, int] = {}
        self.textures: dict[int, int] = {}
        self.repeats: dict[Hashable, int] = {}
        #: The user's names for geometries, which no other node may have, and those that a mesh has taken.
        self.reserved = reserved
        self.taken: set[int] = set()

    def to_draw(self, draws: list[Draw]) -> bytes:
        for index, draw in enumerate(draws):
            try:
                self.new.order.append(self._draw(draw))
            except (Error, AttributeError, KeyError, OverflowError, TypeError, ValueError, struct.error) as error:
                # Checking every value first would take longer than all the rest.
                _check(draw, index)
                raise Error(f"{_title(draw, index)}: {error}") from None
        if freed := list(self._unused()):
            self.records.append(record(Kind.FREE, array("I", freed).tobytes()))
            self.new.own_names.difference_update(freed)
        self.new.geometries = self.old.geometries.difference(freed) | self.reserved
        if self.new.order != self.old.order:
            self.records.append(record(Kind.ORDER, array("I", self.new.order).tobytes()))
        return b"".join(self.records)

    def _draw(self, draw: Draw) -> int:
        """This runs for each draw of each frame, so it calls on only for what the frame has not yet had."""
        group = self.groups.get(draw.path)
        if group is None:
            group = self._group(draw.path)
        mesh = self.meshes.get((draw.mesh, draw.geometry, draw.geometry_offset)) or self._mesh(draw)
        texture = 0 if draw.texture is None else self.textures.get(id(draw.texture)) or self._texture(draw.texture)
        flags = (1 if draw.unlit else 0) | (2 if draw.fog_immune else 0)
        (red, green, blue), (glow_red, glow_green, glow_blue) = draw.diffuse, draw.emissive
        paint = MATERIAL_BODY.pack(texture, flags, red, green, blue, glow_red, glow_green, glow_blue, draw.opacity)
        key = (paint, draw.material_offset)
        material = self.new.nodes.get(key) or self._node(key, Kind.MATERIAL, paint, draw.material_offset)

        world = np.asarray(draw.world, DOUBLE)
        rows = world.tobytes()
        if world.shape != (4, 4) or not rows.endswith(LAST_ROW):
            affine(world, "world")
        body = DRAW_BODY.pack(group, mesh, material.name, SIDES[draw.sides], rows)
        identity = (group, draw.label, mesh)
        repeat = self.repeats[identity] = self.repeats.get(identity, 0) + 1
        return self._node((group, draw.label, mesh, repeat), Kind.DRAW, body, draw.pose_offset, draw.label).name

    def _group(self, path: str) -> int:
        if path.count("/") > MAX_PATH_PARTS:
            raise Error(f"path has more than {MAX_PATH_PARTS} parts")
        above, _, label = path.rpartition("/")
        group = self.groups[above] if above in self.groups else self._group(above)
        if label:
            group = self._node((group, label), Kind.GROUP, group.to_bytes(4, "little"), None, label).name
        self.groups[path] = group
        return group

    def _mesh(self, draw: Draw) -> int:
        expect(draw.mesh, "mesh", Mesh)
        body = self._body(draw.mesh, mesh_body)
        key = (body, draw.geometry, draw.geometry_offset)
        wanted = 0 if draw.geometry in self.taken else draw.geometry
        self.taken.add(wanted)
        self.new.uploads[key] = weakref.ref(draw.mesh), self.new.frames
        name = self._node(key, Kind.MESH, body, draw.geometry_offset, wanted=wanted).name
        self.meshes[draw.mesh, draw.geometry, draw.geometry_offset] = name
        return name

    def _texture(self, texture: Texture) -> int:
        expect(texture, "texture", Texture)
        expect(texture.bitmap, "texture.bitmap", Bitmap)
        texels = self._body(texture.bitmap, bitmap_body)
        self.new.uploads[texels,] = weakref.ref(texture.bitmap), self.new.frames
        bitmap = self._node((texels,), Kind.BITMAP, texels).name
        (clamp_u, clamp_v), (u, v) = texture.clamp, texture.offset
        switches = [texture.cutout, clamp_u, clamp_v, texture.point_sampled, not texture.mipmaps]
        flags = sum(1 << bit for bit, is_set in enumerate(switches) if is_set)
        body = TEXTURE_BODY.pack(bitmap, flags, u, v, *texture.scroll)
        # A texture that scrolls by its offset stays one node, so that its materials and draws stay too.
        repeat = self.repeats.get(body)
        if repeat is None:
            repeat = self.repeats[body] = self.repeats[bitmap, flags] = self.repeats.get((bitmap, flags), 0) + 1
        name = self.textures[id(texture)] = self._node((bitmap, flags, repeat), Kind.TEXTURE, body).name
        return name

    def _body(self, upload: Any, encode: Callable[[Any], bytes]) -> bytes:
        """Reads the arrays once a frame, as they may have changed in place."""
        body = self.new.bodies.get(upload) or SEALED.get(upload)
        if body is None:
            body, old = encode(upload), self.old.bodies.get(upload)
            # The old bytes have been hashed already.
            body = self.new.bodies[upload] = old if old == body else body
        return body

    def _node(
        self, key: Key, kind: Kind, body: bytes, offset: int | None = None, label: str = "", wanted: int = 0
    ) -> Node:
        """The node with this key, which is sent if it is new or has changed."""
        if node := self.new.nodes.get(key):
            return node
        node = self.old.nodes.get(key)
        if node and (node.name != wanted if wanted else node.name in self.reserved):
            node = None
        if not node or node.body != body or node.offset != offset:
            node = Node(node.name if node else wanted or self._new_name(key), kind, offset, body)
            text = str.encode(label, errors="replace")
            head = NODE_HEAD.pack(node.name, source(offset, "an offset"), len(text))
            self.records.append(record(kind, head + text + body))
        self.new.nodes[key] = node
        return node

    def _new_name(self, key: Key) -> int:
        """A hash of the key, so that a frame's nodes have the same names whichever frames came before it."""
        index = 0
        for part in key:
            index = zlib.crc32(part if isinstance(part, bytes) else str(part).encode(errors="replace"), index)
        while (
            (name := OWN_NAMES[index % len(OWN_NAMES)]) in self.new.own_names
            or name in self.reserved
            or name in self.old.geometries
        ):
            index += 1
        self.new.own_names.add(name)
        return name

    def _unused(self) -> Iterator[int]:
        """The names to free. It keeps the idle meshes and bitmaps that may be drawn again."""
        nodes = self.new.nodes
        for key, node in self.old.nodes.items():
            if successor := nodes.get(key):
                if successor.name == node.name:
                    continue
            elif (upload := self.old.uploads.get(key)) and node.name not in self.reserved and self._stays(upload):
                nodes[key], self.new.uploads[key] = node, upload
                continue
            # Where a mesh replaces another, vpxm reuses what it has worked out about the polygons.
            if node.kind != Kind.MESH or node.name not in self.taken:
                yield node.name

    def _stays(self, upload: Upload) -> bool:
        reference, frame = upload
        owner = reference()
        has_changed = owner in self.new.bodies
        return owner is not None and not has_changed and self.new.frames - frame <= IDLE_FRAMES


def _geometries(draws: list[Draw]) -> set[int]:
    """The user's names for geometries."""
    for index, draw in enumerate(draws):
        if not isinstance(draw, Draw) or type(draw.geometry) is not int or not 0 <= draw.geometry <= MAX_NAME:
            _check(draw, index)
    return {draw.geometry for draw in draws}


def _title(draw: object, index: int) -> str:
    parts = [draw.path, draw.label] if isinstance(draw, Draw) else []
    name = "/".join(part for part in parts if isinstance(part, str) and part)
    return f"draw {index} ({name!r})" if name else f"draw {index}"


def _check(draw: Draw, index: int) -> None:
    """Names the first of a draw's values that is wrong, if any is."""
    try:
        expect(draw, "it", Draw)
        if isinstance(draw.geometry, Mesh):
            raise Error("give its values by keyword, as in Draw(mesh=mesh)")
        whole(draw.geometry, "geometry", 0, MAX_NAME)
        expect(draw.mesh, "mesh", Mesh)
        numbers(draw.world, "world", 4, 4)
        if not isinstance(draw.sides, str) or draw.sides not in SIDES:
            raise Error(f"sides must be one of {tuple(SIDES)}, not {draw.sides!r}")
        numbers(draw.diffuse, "diffuse", 3)
        numbers(draw.emissive, "emissive", 3)
        for name in "opacity", "unlit", "fog_immune":
            if np.ndim(getattr(draw, name)) or name == "opacity":
                numbers(getattr(draw, name), name)
        for name in "label", "path":
            expect(getattr(draw, name), name, str)
        for name in "geometry_offset", "material_offset", "pose_offset":
            source(getattr(draw, name), name)
        if isinstance(draw.texture, Texture):
            for name in "offset", "clamp", "scroll":
                numbers(getattr(draw.texture, name), f"texture.{name}", 2)
    except Error as error:
        raise Error(f"{_title(draw, index)}: {error}") from None
