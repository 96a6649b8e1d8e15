"""The bytes of the records that hold a mesh, a bitmap and a view. docs/decoder-records.md has their layouts."""

import struct
from array import array
from collections.abc import Collection
from itertools import chain
from typing import Any, get_args
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from ._arrays import affine, expect, inverse, numbers, picture_size, whole
from ._program import Error
from ._scene import Bitmap, Camera, DrawList, Fog, Light, Lighting, Mesh, Topology

TOPOLOGIES = get_args(Topology)
#: The optional arrays of a mesh in their order, with the floats that each has for a vertex.
ATTRIBUTES = {"normals": 3, "uvs": 2, "colours": 3}
MESH_HEAD = struct.Struct("<4I")
BITMAP_HEAD = struct.Struct("<2I")
MAX_CORNERS = 4096
MAX_BITMAP_SIDE = 4096
MAX_LIGHTS = 256

#: The bodies of the meshes and bitmaps from `draws`. Their arrays are views of bytes, so they cannot change.
SEALED: WeakKeyDictionary[Mesh | Bitmap, bytes] = WeakKeyDictionary()


def source(offset: int | None, name: str) -> int:
    return -1 if offset is None else whole(offset, name, 0, 2**63 - 2)


def mesh_body(mesh: Mesh) -> bytes:
    positions = numbers(mesh.positions, "mesh.positions", "V", 3)
    arrays, flags = [positions], 0
    for bit, (name, width) in enumerate(ATTRIBUTES.items()):
        if (values := getattr(mesh, name)) is not None:
            arrays.append(numbers(values, f"mesh.{name}", len(positions), width))
            flags |= 1 << bit
    if mesh.topology not in TOPOLOGIES:
        raise Error(f"mesh.topology must be one of {TOPOLOGIES}, not {mesh.topology!r}")
    if mesh.colours is not None and arrays[-1].dtype.kind in "iu" and arrays[-1].max(initial=0) > 1:
        raise Error(f"mesh.colours run from 0 to 1, so divide these {arrays[-1].dtype} by 255, or give floats")
    parts = []
    if mesh.triangles is not None:
        triangles = numbers(mesh.triangles, "mesh.triangles (mesh.polygons takes any length)", "N", 3)
        parts.append(_polygons(triangles, "mesh.triangles", len(positions)))
    if mesh.polygons is not None:
        parts.append(_polygons(mesh.polygons, "mesh.polygons", len(positions), mesh.topology == "outlines"))
    if not parts:
        raise Error("mesh needs triangles or polygons, as in polygons=[range(len(positions))] for one of every vertex")
    lengths, indices = zip(*parts, strict=True)
    head = MESH_HEAD.pack(flags, TOPOLOGIES.index(mesh.topology), len(positions), sum(map(len, lengths)) // 4)
    return b"".join([head, vertex_bytes(arrays), *lengths, *indices])


def vertex_bytes(arrays: list[NDArray[Any]]) -> bytes:
    return np.concatenate(arrays, axis=1, dtype="<f4").tobytes()


def _polygons(polygons: Any, name: str, vertex_count: int, is_outline: bool = False) -> tuple[bytes, bytes]:
    """Each polygon's length, and all of their indices."""
    try:
        if isinstance(polygons, np.ndarray) and polygons.ndim == 2 and polygons.dtype.kind in "iu":
            lengths, indices = array("I", polygons.shape[1:]) * len(polygons), np.asarray(polygons).ravel()
        else:
            lengths, indices = array("I", map(len, polygons)), np.asarray(array("q", chain.from_iterable(polygons)))
    except (TypeError, OverflowError):
        raise Error(f"{name} must hold a list of whole numbers for each polygon") from None
    # A generator has been used up by now.
    if sum(lengths) != len(indices):
        raise Error(f"{name} must be a list or an array, not an iterator")
    if is_outline and max(lengths, default=0) > MAX_CORNERS:
        raise Error(f"{name} has an outline of {max(lengths)} corners, which is past the limit of {MAX_CORNERS}")
    if len(outside := indices[(indices < 0) | (indices >= vertex_count)]):
        raise Error(f"{name} has the index {outside[0]}, but there are {vertex_count} positions")
    return lengths.tobytes(), indices.astype("<u4", copy=False).tobytes()


def bitmap_body(bitmap: Bitmap) -> bytes:
    texels = np.asarray(bitmap.texels)
    if texels.ndim == 2:
        texels = np.stack([texels] * 3, axis=2)
    if texels.shape[2:] not in [(3,), (4,)]:
        raise Error(f"bitmap.texels must be H x W x 4, H x W x 3 or H x W, not of shape {texels.shape}")
    height, width = (whole(side, "each side of bitmap.texels", 1, MAX_BITMAP_SIDE) for side in texels.shape[:2])
    if texels.dtype != np.uint8 and (texels.dtype.kind not in "iu" or texels.min() < 0 or texels.max() > 255):
        raise Error(f"bitmap.texels must be whole numbers from 0 to 255, as in uint8, not these {texels.dtype}")
    if texels.shape[2] == 3:
        texels = np.dstack([texels, np.full((height, width), 255, np.uint8)])
    return BITMAP_HEAD.pack(width, height) + texels.astype(np.uint8, copy=False).tobytes()


def view_body(scene: DrawList) -> bytes:
    camera = scene.camera
    fog = Fog(0, 0) if scene.fog is None else scene.fog
    lighting = Lighting() if scene.lighting is None else scene.lighting
    expect(camera, "camera", Camera)
    expect(fog, "fog", Fog)
    expect(lighting, "lighting", Lighting)
    size = picture_size([camera.width, camera.height], "camera.width and camera.height")
    matrix = affine(camera.matrix, "camera.matrix")
    eye = inverse(matrix, "camera.matrix")[:3, 3] if camera.eye is None else numbers(camera.eye, "camera.eye", 3)
    singles = [
        numbers([camera.near, camera.far], "camera.near and camera.far", 2),
        numbers(scene.background, "background", 3),
        numbers([fog.start, fog.end], "fog.start and fog.end", 2),
        numbers(fog.colour, "fog.colour", 3),
    ]
    lights = [numbers(lighting.ambient, "lighting.ambient", 3)]
    if not isinstance(lighting.lights, Collection):
        raise Error(f"lighting.lights must be a list, not a {type(lighting.lights).__name__}")
    for light in lighting.lights:
        expect(light, "each of lighting.lights", Light)
        lights += numbers(light.colour, "light.colour", 3), numbers(light.towards, "light.towards", 3)
    count = whole(len(lights) // 2, "the number of lights", 0, MAX_LIGHTS)
    if not np.isfinite(lights).all():
        raise Error(f"lighting must be finite, not {lighting}")
    return b"".join(
        [
            struct.pack("<q2I15d", source(scene.offset, "offset"), *size, *matrix[:3].flat, *eye),
            np.concatenate(singles).astype("<f4").tobytes(),
            struct.pack("<2I", scene.lighting is not None, count),
            np.concatenate(lights).astype("<f8").tobytes(),
        ]
    )
