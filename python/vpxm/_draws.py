"""What a frame draws, as arrays.

Colours are RGB in linear light, from 0 to 1. Matrices multiply column vectors: ``draw.world @ [x, y, z, 1]``.
"""

import json
import math
from base64 import b64decode
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from ._program import Frames, StrPath, output

Triple = tuple[float, float, float]


@dataclass(frozen=True, eq=False, slots=True)
class Mesh:
    """Indexed triangles in model space. Successive frames share the object, so it can key a cache.

    Attributes:
        triangles: N x 3 vertex indices, in drawing order.
    """

    triangles: NDArray[np.uint32]
    positions: NDArray[np.float32]
    normals: NDArray[np.float32] | None
    uvs: NDArray[np.float32] | None
    colours: NDArray[np.float32] | None


@dataclass(frozen=True, eq=False, slots=True)
class Bitmap:
    """Successive frames share the object, so it can key a cache.

    Attributes:
        texels: Height x width x 4, with row 0 at v = 0.
    """

    texels: NDArray[np.uint8]


@dataclass(frozen=True, slots=True)
class Texture:
    """A bitmap, and how it is sampled.

    Attributes:
        offset: Added to every texture coordinate.
        cutout: Whether samples with less than half alpha are left out.
        clamp: Whether u and v stop at the edge instead of wrapping.
    """

    bitmap: Bitmap
    offset: tuple[float, float]
    cutout: bool
    point_sampled: bool
    clamp: tuple[bool, bool]


@dataclass(eq=False, slots=True)
class Draw:
    """One mesh in one place. Its colour is ``texel * (emissive + diffuse * vertex colour * lighting)``, then fogged.

    Attributes:
        geometry: The name of its geometry node.
        world: 4 x 4, from model space to world space.
        opacity: The share of samples that it covers. There is no blending.
    """

    geometry: int
    mesh: Mesh
    world: NDArray[np.float64]
    sides: Literal["both", "front", "back"]
    diffuse: Triple
    emissive: Triple
    unlit: bool
    fog_immune: bool
    opacity: float
    texture: Texture | None


@dataclass(frozen=True, eq=False, slots=True)
class Camera:
    """A frame's picture size and projection.

    Attributes:
        matrix: Takes a world point to ``(x * depth, y * depth, depth, 1)``: pixels right of and below the picture's
            centre.
    """

    width: int
    height: int
    matrix: NDArray[np.float64]
    eye: Triple
    near: float
    far: float


@dataclass(frozen=True, slots=True)
class Light:
    """A directional light.

    Attributes:
        towards: A unit vector in world space.
    """

    colour: Triple
    towards: Triple


@dataclass(frozen=True, slots=True)
class Lighting:
    """A vertex's lighting is ``ambient`` plus each light's colour times the cosine, clamped to 1."""

    ambient: Triple
    lights: list[Light]


@dataclass(frozen=True, slots=True)
class Fog:
    """Linear in depth."""

    start: float
    end: float
    colour: Triple


@dataclass(frozen=True, eq=False, slots=True)
class DrawList:
    """Everything that decides a frame's picture.

    Attributes:
        draws: At equal depth, the later draw wins.
        lighting: ``None`` means that the lighting is 1 everywhere.
    """

    frame: int
    camera: Camera
    background: Triple
    draws: list[Draw]
    lighting: Lighting | None
    fog: Fog | None


def draws(capture: StrPath, frames: Frames = "all", **options: object) -> Iterator[DrawList]:
    """Yields what each of the chosen frames draws. The arrays are read-only."""
    meshes: dict[str, Mesh] = {}
    bitmaps: dict[str, Bitmap] = {}
    with output("draws", capture, frames, options) as stream:
        for line in map(json.loads, stream):
            meshes |= {key: _mesh(mesh) for key, mesh in line["meshes"].items()}
            bitmaps |= {key: _bitmap(bitmap) for key, bitmap in line["bitmaps"].items()}
            # What this line does not use is sent again when it is next needed.
            meshes = {draw["mesh"]: meshes[draw["mesh"]] for draw in line["draws"]}
            used = [draw["texture"]["bitmap"] for draw in line["draws"] if draw["texture"]]
            bitmaps = {key: bitmaps[key] for key in used}
            lighting, fog = line["lighting"], line["fog"]
            yield DrawList(
                frame=line["frame"],
                camera=_camera(line["camera"]),
                background=tuple(line["background"]),
                draws=[_draw(draw, meshes, bitmaps) for draw in line["draws"]],
                lighting=lighting and _lighting(lighting),
                fog=fog and Fog(fog["start"], fog["end"], tuple(fog["colour"])),
            )


def _rows(packed: str, dtype: str, width: int) -> NDArray[Any]:
    return np.frombuffer(b64decode(packed), dtype).reshape(-1, width)


def _mesh(mesh: dict[str, str]) -> Mesh:
    def attribute(name: str, width: int) -> NDArray[np.float32] | None:
        return _rows(mesh[name], "<f4", width) if mesh[name] else None

    triangles, positions = _rows(mesh["triangles"], "<u4", 3), _rows(mesh["positions"], "<f4", 3)
    return Mesh(triangles, positions, attribute("normals", 3), attribute("uvs", 2), attribute("colours", 3))


def _bitmap(bitmap: dict[str, Any]) -> Bitmap:
    return Bitmap(_rows(bitmap["texels"], "u1", 4).reshape(bitmap["height"], bitmap["width"], 4))


def _camera(camera: dict[str, Any]) -> Camera:
    matrix = np.array(camera["matrix"], np.float64).T
    far = math.inf if camera["far"] is None else camera["far"]
    return Camera(camera["width"], camera["height"], matrix, tuple(camera["eye"]), camera["near"], far)


def _lighting(lighting: dict[str, Any]) -> Lighting:
    lights = [Light(tuple(light["colour"]), tuple(light["towards"])) for light in lighting["lights"]]
    return Lighting(tuple(lighting["ambient"]), lights)


def _texture(texture: dict[str, Any], bitmaps: dict[str, Bitmap]) -> Texture:
    offset, clamp = tuple(texture["offset"]), tuple(texture["clamp"])
    return Texture(bitmaps[texture["bitmap"]], offset, texture["cutout"], texture["point_sampled"], clamp)


def _draw(draw: dict[str, Any], meshes: dict[str, Mesh], bitmaps: dict[str, Bitmap]) -> Draw:
    return Draw(
        geometry=draw["geometry"],
        mesh=meshes[draw["mesh"]],
        world=_rows(draw["world"], "<f8", 4).T,
        sides=draw["sides"],
        diffuse=tuple(draw["diffuse"]),
        emissive=tuple(draw["emissive"]),
        unlit=draw["unlit"],
        fog_immune=draw["fog_immune"],
        opacity=draw["opacity"],
        texture=draw["texture"] and _texture(draw["texture"], bitmaps),
    )
