"""A capture's draw lists, from ``vpxm draws``."""

import json
import math
from base64 import b64decode
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ._bodies import ATTRIBUTES, BITMAP_HEAD, MESH_HEAD, SEALED, vertex_bytes
from ._program import Frames, StrPath, output
from ._scene import Bitmap, Camera, Draw, DrawList, Fog, Light, Lighting, Mesh, Texture


class Look(NamedTuple):
    """A draw without its pose: the arguments of `Draw` before and after ``world``, and the hashes that it uses."""

    geometry: int
    mesh: Mesh
    rest: tuple[Any, ...]
    mesh_hash: str
    bitmap_hash: str | None


def draws(capture: StrPath, frames: Frames = "all", **options: object) -> Iterator[DrawList]:
    """Yields what each of the chosen frames draws. The arrays are read-only."""
    meshes: dict[str, Mesh] = {}
    bitmaps: dict[str, Bitmap] = {}
    looks: list[Look] = []
    with output("draws", capture, frames, options, compact=True) as stream:
        for line in map(json.loads, stream):
            meshes |= {key: _mesh(mesh) for key, mesh in line["meshes"].items()}
            bitmaps |= {key: _bitmap(bitmap) for key, bitmap in line["bitmaps"].items()}
            textures: dict[Texture, Texture] = {}
            looks = [looks[it] if type(it) is int else _look(it, meshes, bitmaps, textures) for it in line["draws"]]
            # What this line does not use is sent again when it is next needed.
            meshes = {look.mesh_hash: look.mesh for look in looks}
            bitmaps = {look.bitmap_hash: bitmaps[look.bitmap_hash] for look in looks if look.bitmap_hash}
            matrices, pose_offsets = line["poses"]
            worlds = np.frombuffer(b64decode(matrices), "<f8").reshape(-1, 4, 4).transpose(0, 2, 1).copy()
            worlds.flags.writeable = False
            placed = zip(looks, worlds, pose_offsets, strict=True)
            lighting, fog = line["lighting"], line["fog"]
            yield DrawList(
                frame=line["frame"],
                camera=_camera(line["camera"]),
                background=_floats(line["background"]),
                draws=[Draw(look.geometry, look.mesh, world, *look.rest, pose) for look, world, pose in placed],  # type: ignore[call-arg]
                lighting=lighting and _lighting(lighting),
                fog=fog and Fog(fog["start"], fog["end"], _floats(fog["colour"])),
                frame_rate=line["frame_rate"],
                offset=line["offset"],
            )


def _floats(values: list[float | None]) -> tuple[float, ...]:
    """JSON has no numbers that are not finite."""
    return tuple(math.nan if value is None else value for value in values)


def _rows(packed: str, dtype: str, width: int) -> NDArray[Any]:
    return np.frombuffer(b64decode(packed), dtype).reshape(-1, width)


def _mesh(line: dict[str, Any]) -> Mesh:
    triangles, positions = _rows(line["triangles"], "<u4", 3), _rows(line["positions"], "<f4", 3)
    attributes = [_rows(line[name], "<f4", width) if line[name] else None for name, width in ATTRIBUTES.items()]
    # Where the triangles alone would round differently, the line also has the polygons that they came from.
    if polygons := line.get("polygons"):
        topology, lengths, indices = polygons[0], b64decode(polygons[1]), b64decode(polygons[2])
    else:
        topology, lengths, indices = 0, (3).to_bytes(4, "little") * len(triangles), triangles.tobytes()
    flags = sum(1 << bit for bit, values in enumerate(attributes) if values is not None)
    head = MESH_HEAD.pack(flags, topology, len(positions), len(lengths) // 4)
    vertices = vertex_bytes([positions, *(values for values in attributes if values is not None)])
    mesh = Mesh(triangles, positions, attributes[0], attributes[1], attributes[2])
    SEALED[mesh] = b"".join([head, vertices, lengths, indices])
    return mesh


def _bitmap(line: dict[str, Any]) -> Bitmap:
    body = BITMAP_HEAD.pack(line["width"], line["height"]) + b64decode(line["texels"])
    bitmap = Bitmap(np.frombuffer(body, "u1", offset=BITMAP_HEAD.size).reshape(line["height"], line["width"], 4))
    SEALED[bitmap] = body
    return bitmap


def _camera(camera: dict[str, Any]) -> Camera:
    matrix = np.array(camera["matrix"], np.float64).T
    far = math.inf if camera["far"] is None else camera["far"]
    return Camera(camera["width"], camera["height"], matrix, _floats(camera["eye"]), camera["near"], far)


def _lighting(lighting: dict[str, Any]) -> Lighting:
    lights = [Light(tuple(light["colour"]), tuple(light["towards"])) for light in lighting["lights"]]
    return Lighting(tuple(lighting["ambient"]), lights)


def _texture(texture: dict[str, Any], bitmaps: dict[str, Bitmap]) -> Texture:
    return Texture(
        bitmap=bitmaps[texture["bitmap"]],
        offset=tuple(texture["offset"]),
        cutout=texture["cutout"],
        point_sampled=texture["point_sampled"],
        clamp=tuple(texture["clamp"]),
        mipmaps=texture["mipmaps"],
    )


def _look(
    draw: dict[str, Any], meshes: dict[str, Mesh], bitmaps: dict[str, Bitmap], textures: dict[Texture, Texture]
) -> Look:
    """Equal textures become one object, which is less work for whatever draws them."""
    texture = draw["texture"] and _texture(draw["texture"], bitmaps)
    rest = (
        draw["sides"],
        _floats(draw["diffuse"]),
        _floats(draw["emissive"]),
        draw["unlit"],
        draw["fog_immune"],
        draw["opacity"],
        texture and textures.setdefault(texture, texture),
        draw["label"],
        draw["path"],
        draw["geometry_offset"],
        draw["material_offset"],
    )
    bitmap_hash = draw["texture"]["bitmap"] if texture else None
    return Look(draw["geometry"], meshes[draw["mesh"]], rest, draw["mesh"], bitmap_hash)
