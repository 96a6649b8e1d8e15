"""What a frame draws: the classes that `draws` yields, and that a decoder builds.

Colours are RGB in linear light, from 0 to 1. Matrices multiply column vectors: ``draw.world @ [x, y, z, 1]``.
The classes keep the arrays and lists that they are given, and read them anew for each frame.
"""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import affine, inverse, numbers, picture_size
from ._program import Error

# With `| Any`, a field takes a list or an array of any number type, and is still checked when it is read.
Pair = tuple[float, float] | Any
Triple = tuple[float, float, float] | Any
Floats = NDArray[np.float32] | Any
Matrix = NDArray[np.float64] | Any
Topology = Literal["outlines", "strips", "fans"]

WINDOW = (-1.0, -0.615, 1.0, 0.615)
DISTANCE = 1.3


@dataclass(frozen=True, eq=False)
class Mesh:
    """Indexed polygons in model space. In `draws`, successive frames share the object, so it can key a cache.

    Attributes:
        triangles: N x 3 vertex indices, in drawing order. `draws` gives all of a mesh here.
        positions: V x 3.
        normals: V x 3, of any length. Without them, each triangle is lit by its own plane.
        uvs: V x 2.
        colours: V x 3.
        polygons: Lists of vertex indices, each of any length, drawn after ``triangles``.
        topology: What ``polygons`` holds. An outline may be concave, and does not repeat its first corner.
    """

    triangles: NDArray[np.uint32] | Any = None
    positions: Floats = None
    normals: Floats | None = None
    uvs: Floats | None = None
    colours: Floats | None = None
    polygons: Any = None
    topology: Topology = "outlines"


@dataclass(frozen=True, eq=False)
class Bitmap:
    """In `draws`, successive frames share the object, so it can key a cache.

    Attributes:
        texels: Height x width x 4 bytes, with row 0 at v = 0. You may also give x 3 for opaque, or height x width
            for grey.
    """

    texels: NDArray[np.uint8] | Any


@dataclass(frozen=True, slots=True)
class Texture:
    """A bitmap, and how it is sampled.

    Attributes:
        offset: Added to every texture coordinate.
        cutout: Whether samples with less than half alpha are left out.
        point_sampled: Whether to take the nearest texel, and not to filter bilinearly.
        clamp: Whether u and v stop at the edge instead of wrapping.
        mipmaps: Whether filtering takes the nearest mipmap level, and not always the whole bitmap.
        scroll: Added to ``offset`` each second. `draws` has added it already, and gives zeros.
    """

    bitmap: Bitmap
    offset: Pair = (0.0, 0.0)
    cutout: bool = False
    point_sampled: bool = False
    clamp: tuple[bool, bool] | Any = (False, False)
    mipmaps: bool = True
    scroll: Pair = (0.0, 0.0)


@dataclass(eq=False, slots=True)
class Draw:
    """One mesh in one place. Its colour is ``texel * (emissive + diffuse * vertex colour * lighting)``, then fogged.

    Attributes:
        geometry: The name of its geometry node, or 0 for none.
        world: 4 x 4, from model space to world space.
        sides: The front of a triangle a, b, c is the side that (b - a) x (c - a) points to, in world space.
        unlit: Whether the lighting is 1, whatever lights there are.
        opacity: The share of samples that it covers. There is no blending.
        label: What to call it.
        path: The parts that it belongs to, outermost first, as in ``"mech 2/left arm"``.
        geometry_offset: Where the capture's record behind its mesh begins. Likewise the other two.
    """

    geometry: int = 0
    mesh: Mesh | Any = None
    world: Matrix = field(default_factory=lambda: np.eye(4))
    sides: Literal["both", "front", "back"] = "both"
    diffuse: Triple = (1.0, 1.0, 1.0)
    emissive: Triple = (0.0, 0.0, 0.0)
    unlit: bool = False
    fog_immune: bool = False
    opacity: float = 1.0
    texture: Texture | None = None
    label: str = ""
    path: str = ""
    geometry_offset: int | None = None
    material_offset: int | None = None
    pose_offset: int | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Camera:
    """A frame's picture size and projection. `from_view` makes one from a view's window and a pose.

    Attributes:
        matrix: Takes a world point to ``(x * depth, y * depth, depth, 1)``: pixels right of and below the picture's
            centre. By default, that of `from_view`.
        eye: In world space. By default it is worked out from ``matrix``.
    """

    width: int = 832
    height: int = 512
    matrix: Matrix = None
    eye: Triple = None
    near: float = 2.0
    far: float = 12000.0

    def __post_init__(self) -> None:
        if self.matrix is None:
            object.__setattr__(self, "matrix", Camera.from_view(size=(self.width, self.height)).matrix)

    @staticmethod
    def from_view(
        window: ArrayLike = WINDOW,
        distance: float = DISTANCE,
        pose: ArrayLike | None = None,
        *,
        size: ArrayLike = (832, 512),
        near: float = 2.0,
        far: float = 12000.0,
        mirror_x: bool = True,
    ) -> "Camera":
        """The camera of a view, as it stands now: a later change to ``pose`` does not move it.

        Args:
            window: Left, bottom, right and top, on a plane ``distance`` in front of the eye.
            pose: 4 x 4, from eye space to world space. The eye looks down its -z, with +y up.
            size: The width and height in pixels.
            mirror_x: Whether the eye's +x is to the left in the picture, as on the board.
        """
        left, bottom, right, top = numbers(window, "window", 4).tolist()
        distance = float(numbers(distance, "distance"))
        width, height = picture_size(size, "size")
        if left == right or bottom == top or distance == 0:
            raise Error(f"the view is empty: its window is {window!r}, at a distance of {distance}")
        placed = np.eye(4) if pose is None else affine(pose, "pose")
        x, y, z, last = inverse(placed, "pose")
        across = (x * (-distance if mirror_x else distance) + z * ((left + right) / 2)) * (width / (right - left))
        down = (y * distance + z * ((bottom + top) / 2)) * (height / (bottom - top))
        return Camera(width, height, np.array([across, down, -z, last]), tuple(placed[:3, 3].tolist()), near, far)


@dataclass(frozen=True, slots=True)
class Light:
    """A directional light.

    Attributes:
        towards: In world space, pointing at the light. `draws` gives a unit vector.
    """

    colour: Triple = (1.0, 1.0, 1.0)
    towards: Triple = (0.0, 1.0, 0.0)


@dataclass(frozen=True, slots=True)
class Lighting:
    """A vertex's lighting is ``ambient`` plus each light's colour times the cosine, clamped to 1."""

    ambient: Triple = (0.0, 0.0, 0.0)
    lights: list[Light] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Fog:
    """Linear in depth. There is none unless ``end`` lies beyond ``start``."""

    start: float
    end: float
    colour: Triple = (0.0, 0.0, 0.0)


@dataclass(frozen=True, eq=False, slots=True)
class DrawList:
    """Everything that decides a frame's picture.

    Attributes:
        frame: Its number. By default, the one after the list before.
        draws: At equal depth, the later draw wins.
        lighting: ``None`` means that the lighting is 1 everywhere.
        frame_rate: Frames a second, for scrolling, movies and playback.
        offset: Where the capture's record that ends the frame begins.
    """

    frame: int | Any = None
    camera: Camera = field(default_factory=Camera)
    background: Triple = (0.0, 0.0, 0.0)
    draws: list[Draw] = field(default_factory=list)
    lighting: Lighting | None = None
    fog: Fog | None = None
    frame_rate: float = 60.0
    offset: int | None = None
