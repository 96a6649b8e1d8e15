"""Draw lists of one's own: through `Renderer`, `save` and a decoder."""

import copy
import dataclasses
import gzip
import json
import random
import re
import shlex
import struct
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import vpxm
from vpxm import Bitmap, Camera, Draw, DrawList, Mesh, Texture

CAPTURES = Path(__file__).parents[2] / "captures"
MOVING = CAPTURES / "generated/moving-scene.raw.bin"
PLAIN = {"ss": 1, "gamma": "linear"}
# The point x, y, -10 is at column x and row 16 - y.
CAMERA = Camera.from_view((0, 0, 16, 16), 10, size=(16, 16), mirror_x=False)
RED, GREEN, BLUE, BLACK = (1, 0, 0), (0, 1, 0), (0, 0, 1), (0, 0, 0)


def program(*arguments, code=0):
    done = subprocess.run([vpxm.program(), *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout + done.stderr


def script(text):
    Path("mine.py").write_text("import vpxm\n" + text)
    return shlex.quote(sys.executable) + " mine.py {capture}"


def square(left=0, right=16):
    positions = np.array([[left, 0, -10], [right, 0, -10], [right, 16, -10], [left, 16, -10]], float)
    return Mesh(positions=positions, uvs=np.array([[0, 0], [1, 0], [1, 1], [0, 1]]), polygons=[[0, 1, 2, 3]])


def scene(*draws, **values):
    return DrawList(camera=CAMERA, draws=list(draws), **values)


def colour(image, column=8, row=8):
    return tuple(image[row, column] / 255)


def kinds(capture):
    """The kinds of a capture's notes, frame by frame."""
    frames = [[]]
    for _, action, data in vpxm.messages(capture):
        if action == 9:
            frames.append([])
        else:
            frames[-1].append(data[0])
    return frames[:-1]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def draw():
    with vpxm.Renderer(**PLAIN) as renderer:
        yield renderer.draw


@pytest.mark.parametrize("capture", sorted(CAPTURES.rglob("*.raw.bin")), ids=lambda path: path.name)
def test_a_capture_through_draws_and_back_has_its_own_hashes(capture):
    def hashes(*options):
        return subprocess.run([vpxm.program(), "hash", capture, *options], capture_output=True, check=True).stdout

    assert hashes("--decoder", script("vpxm.serve_decoder(vpxm.draws)")) == hashes() != b""


@pytest.mark.filterwarnings("ignore:.*no camera")
def test_a_camera_from_a_view_projects_as_the_board_does(draw):
    turn = np.array([[0, 0, 1, 5], [0, 1, 0, 2], [-1, 0, 0, 7], [0, 0, 0, 1]])
    camera = Camera.from_view((-1, -0.5, 3, 1.5), 2, turn, size=(40, 20))
    # In eye space the dot is at -4, 3, -8: on the window's plane at 1, 0.75, once mirrored.
    dot = Mesh([[0, 1, 2]], np.array([[-0.5, -0.5, 0], [0.5, -0.5, 0], [0, 0.5, 0]]) + (-4.2, 3, -8))
    image = draw(DrawList(camera=camera, draws=[Draw(mesh=dot, world=turn)]))
    assert colour(image, 20, 7) == (1, 1, 1) and image.any(axis=2).sum() < 8
    assert camera.eye == (5, 2, 7)
    [board] = vpxm.draws(CAPTURES / "generated/rule-default-view.raw.bin", 0)
    assert (Camera().width, Camera().near, Camera().far) == (board.camera.width, board.camera.near, board.camera.far)


def test_a_moved_or_resized_camera_sees_what_it_does_in_the_original():
    vpxm.save(vpxm.draws(MOVING, 20), "copy.bin")
    for options in (
        {"size": (104, 64)},
        {"eye": (0, 9, 15), "target": (0, 0, 0)},
        {"eye": (30, 40, 50), "target": (0, 0, 0), "fov": 50},
    ):
        [original], [copy] = vpxm.frames(MOVING, 20, **options), vpxm.frames("copy.bin", 0, **options)
        assert original.std() > 5 and (original != copy).any(axis=2).mean() < 0.002


@pytest.mark.parametrize("triangles", [0, 500])
def test_polygons_of_any_length_share_a_mesh(draw, triangles):
    """With many triangles beside it, the long outline is cut up and not padded to."""
    comb = [(x + step, y) for x in range(0, 16, 2) for step, y in [(0, 4), (0, 12), (1, 12), (1, 4)]] + [
        (15, 2),
        (0, 2),
    ]
    points = [(x, y, -10) for x, y in [*comb, (0, 14), (16, 14), (16, 16), (0, 16)]]
    count = len(comb)
    polygons = [[0, 0, 0]] * triangles + [range(count), [], [0, 1], range(count, count + 4)]
    expected = np.zeros((16, 16), bool)
    expected[:2] = expected[12:14, :15] = expected[4:12, ::2] = True
    assert np.array_equal(draw(scene(Draw(mesh=Mesh(positions=points, polygons=polygons)))).any(axis=2), expected)


def test_sides_order_and_lighting(draw):
    assert [colour(draw(scene(Draw(mesh=square(), sides=it))))[0] for it in ("both", "front", "back")] == [1, 1, 0]
    assert colour(draw(scene(Draw(mesh=square(16, 0), sides="back", diffuse=GREEN)))) == GREEN
    red, blue = Draw(mesh=square(), diffuse=RED, label="a"), Draw(mesh=square(), diffuse=BLUE, label="b")
    assert [colour(draw(scene(*order))) for order in [(red, blue), (blue, red), (blue,), ()]] == [
        BLUE,
        RED,
        BLUE,
        BLACK,
    ]
    lighting = vpxm.Lighting((0.2, 0, 0), [vpxm.Light(GREEN, (0, 40, 30))])
    assert colour(draw(scene(Draw(mesh=square()), lighting=lighting))) == (0.2, 0.6, 0)


def test_a_change_in_place_is_never_drawn_stale(draw):
    mesh, texels, world = square(), np.full((2, 2, 3), 255, np.uint8), np.eye(4)
    frozen = mesh.positions.view()
    frozen.flags.writeable = False
    shown = scene(Draw(mesh=dataclasses.replace(mesh, positions=frozen), world=world, texture=Texture(Bitmap(texels))))
    assert colour(draw(shown)) == (1, 1, 1)
    texels[..., 1:] = 0
    assert colour(draw(shown)) == RED
    mesh.positions[1:3, 0] = 4
    assert colour(draw(shown)) == BLACK
    world[0, 3] = 6
    assert colour(draw(shown)) == RED
    mesh.polygons[0][:] = [0, 1, 1]
    assert colour(draw(shown)) == BLACK


def test_any_sequence_of_lists_draws_as_each_does_alone(draw):
    """Geometry numbers clash, and things come and go."""
    rng = random.Random(1)
    meshes = [square(left, left + 6) for left in range(0, 12, 2)]
    textures = [None] + [Texture(Bitmap([[level, 255]]), offset=(level % 3 / 3, 0)) for level in (10, 90, 90, 200)]

    def any_draw():
        return Draw(
            geometry=rng.choice([0, 0, *range(12)]),
            mesh=rng.choice(meshes),
            diffuse=rng.choice([RED, GREEN, BLUE]),
            texture=rng.choice(textures),
            label=rng.choice(["", "a"]),
            path=rng.choice(["", "a", "a/b", "b/a"]),
            geometry_offset=rng.choice([None, 0]),
        )

    scenes, draws = [], []
    for _ in range(300):
        draws = rng.sample(draws, rng.randint(0, len(draws))) + [any_draw() for _ in range(rng.randint(0, 3))]
        scenes.append(scene(*draws))
    # A change of frame rate starts afresh.
    vpxm.save([dataclasses.replace(it, frame_rate=30 + index % 2) for index, it in enumerate(scenes)], "afresh.bin")
    for index, (shown, alone) in enumerate(zip(scenes, vpxm.frames("afresh.bin", **PLAIN), strict=True)):
        assert np.array_equal(draw(shown), alone), index


def test_a_node_has_its_name_whichever_frames_came_before_and_gives_it_up_to_a_geometry():
    last = scene(Draw(mesh=square(), diffuse=RED, label="hull", path="mech"))
    vpxm.save([last], "alone.bin")
    vpxm.save([scene(Draw(mesh=square(3), path="tree/leaf")), last], "later.bin")
    picked = program("pick", "alone.bin", "8,8")
    assert program("pick", "later.bin", "8,8", "--frame=1") == picked.replace("frame 0", "frame 1")
    for name in map(int, set(re.findall(r"\d{8}", picked))):
        vpxm.save([last, scene(*last.draws, Draw(name, square(0, 4), diffuse=BLUE)), last], "clash.bin")
        assert [(colour(it, 2), colour(it)) for it in vpxm.frames("clash.bin")] == [(RED, RED), (BLUE, RED), (RED, RED)]


def test_a_copy_of_a_list_from_draws_can_be_changed(draw):
    [original] = vpxm.draws(MOVING, 0)
    changed = copy.deepcopy(original)
    assert np.array_equal(draw(changed), draw(original))
    for it in changed.draws:
        it.mesh.positions[:] = 0
    assert draw(changed).std(axis=(0, 1)).max() == 0 < draw(original).std(axis=(0, 1)).max()


def test_uploads_are_sent_once_and_freed():
    bitmap, mesh, material, free = 18, 21, 20, 25
    kept = Draw(mesh=square(), texture=Texture(Bitmap([[9]])))
    vpxm.save([scene(kept), scene(Draw(mesh=square(), texture=Texture(Bitmap([[9]])))), scene(), scene(kept)], "a.bin")
    first, *later = kinds("a.bin")
    assert {bitmap, mesh} <= set(first) and later[0] == [17] and not {bitmap, mesh} & set().union(*later)

    def morphs():
        for frame in range(50):
            kept.mesh.positions[0, 0] = kept.texture.bitmap.texels[0][0] = frame
            yield scene(kept, Draw(mesh=square(frame, 99), diffuse=(frame, 0, 0), path=str(frame)))

    vpxm.save(morphs(), "b.bin")
    alive = set()
    for _, action, data in vpxm.messages("b.bin"):
        words = np.frombuffer(data, "<u4", len(data) // 4).tolist()
        if action != 9 and words[0] == free:
            alive -= set(words[1:])
        elif action != 9 and bitmap <= words[0] <= 23:
            alive.add(words[1])
        # The frame has nine nodes, and a mesh that the writer has just seen may wait for one more.
        assert action != 9 or len(alive) <= 10
    assert {bitmap, mesh, material} <= set(kinds("b.bin")[-1])


def test_a_bitmap_larger_than_a_record_arrives_whole(draw):
    texels = np.zeros((2048, 2100, 3), np.uint8)
    texels[1024:, :, 1] = 255
    image = draw(scene(Draw(mesh=square(), texture=Texture(Bitmap(texels), point_sampled=True))))
    assert (colour(image, 15, 0), colour(image, 0, 15)) == (GREEN, BLACK)


def test_scrolling_follows_the_frame_rate_and_filtering_can_skip_mipmaps(draw):
    stripes = Texture(Bitmap([[0, 255]]), scroll=(5, 0), point_sampled=True)
    shown = [scene(Draw(mesh=square(), texture=stripes), frame=frame, frame_rate=30) for frame in (0, 3, 6, 9)]
    assert [colour(draw(it), 2)[0] for it in shown] == [0, 1, 0, 1]
    # Each pixel's centre is that of a white texel.
    fine = Bitmap(np.tile([0, 255, 0], (48, 16)))
    levels = [draw(scene(Draw(mesh=square(), texture=Texture(fine, mipmaps=it))))[8, 8, 0] for it in (True, False)]
    assert levels[0] < 140 and levels[1] > 250


def with_mesh(**values):
    return Draw(mesh=dataclasses.replace(square(), **values))


MISTAKES = [
    (with_mesh(positions=np.zeros((3, 4))), r"mesh.positions must be V x 3 numbers, not of shape \(3, 4\)"),
    (with_mesh(positions=[[0, 0, 0], [1]]), "rows of different lengths"),
    (with_mesh(colours=np.ones((4, 4))), "mesh.colours must be 4 x 3"),
    (with_mesh(colours=np.full((4, 3), 128, "u1")), "divide these uint8 by 255"),
    (with_mesh(polygons=None), "mesh needs triangles or polygons"),
    (with_mesh(normals=np.ones((3, 3))), "mesh.normals must be 4 x 3"),
    (with_mesh(triangles=[[0, 1, 2, 3]]), "mesh.polygons takes any length"),
    (with_mesh(triangles=np.ones((1, 3))), "mesh.triangles must hold a list of whole numbers"),
    (with_mesh(polygons=[0, 1, 2]), "mesh.polygons must hold a list"),
    (with_mesh(polygons=[[0, 1, 4]]), "the index 4, but there are 4 positions"),
    (with_mesh(polygons=np.array([[0, 1, -1]])), "the index -1"),
    (with_mesh(polygons=iter([[0, 1, 2]])), "not an iterator"),
    (with_mesh(polygons=[[0] * 5000]), "5000 corners"),
    (with_mesh(topology="quads"), "mesh.topology must be one of"),
    (Draw(), "mesh must be a Mesh, not None"),
    (Draw(square()), "by keyword"),
    (Draw(-1, square()), "geometry must be a whole number"),
    (Draw(mesh=square(), world=np.eye(3)), "world must be 4 x 4"),
    (Draw(mesh=square(), world=np.tri(4)), "transpose"),
    (Draw(mesh=square(), diffuse=(1, 1, 1, 1), path="mech", label="arm"), r"draw 1 \('mech/arm'\): diffuse must be 3"),
    (Draw(mesh=square(), diffuse=(1, 1, 1, 1), emissive=(0, 0)), "diffuse must be 3"),
    (Draw(mesh=square(), opacity=(1, 1, 1)), "opacity must be a number"),
    (Draw(mesh=square(), sides="none"), "sides must be one of"),
    (Draw(mesh=square(), label=7), "label must be a str"),
    (Draw(mesh=square(), path=["a"]), "path must be a str"),
    (Draw(mesh=square(), pose_offset=-4), "pose_offset must be a whole number"),
    (Draw(mesh=square(), texture=Bitmap([[0]])), "texture must be a Texture"),
    (Draw(mesh=square(), texture=Texture(np.zeros((2, 2, 4)))), "texture.bitmap must be a Bitmap"),
    (Draw(mesh=square(), texture=Texture(Bitmap(np.ones((2, 2, 4))))), "from 0 to 255"),
    (Draw(mesh=square(), texture=Texture(Bitmap(np.ones((4, 2, 2), "u1")))), "H x W x 4"),
    (Draw(mesh=square(), texture=Texture(Bitmap([[0]]), clamp=True)), "texture.clamp must be 2"),
    (DrawList(background=(0, 0)), "background must be 3"),
    (DrawList(fog=np.ones(3)), "fog must be a Fog"),
    (DrawList(lighting=vpxm.Lighting(lights=vpxm.Light())), "lighting.lights must be a list"),
    (DrawList(camera=Camera(np.nan, 10, np.eye(4))), "each side of the camera's picture"),
    (DrawList(camera=Camera(matrix=np.eye(3))), "camera.matrix must be 4 x 4"),
    (DrawList(lighting=vpxm.Lighting(lights=[RED])), "must be a Light"),
    (DrawList(lighting=vpxm.Lighting(lights=[vpxm.Light()] * 300)), "the number of lights"),
    (DrawList(lighting=vpxm.Lighting((0, 0, np.nan))), "lighting must be finite"),
    (DrawList(frame_rate=0), "frame_rate must be from 1"),
    (DrawList(draws=Draw(mesh=square())), "draws must be a list"),
]


def test_a_mistake_is_named_and_spoils_no_later_frame(draw):
    for index, (wrong, message) in enumerate(MISTAKES):
        right = Draw(mesh=square(index / 100), diffuse=BLUE)
        with pytest.raises(vpxm.Error, match=f"^frame {index}: .*{message}"):
            draw(wrong if isinstance(wrong, DrawList) else scene(right, wrong))
        assert colour(draw(scene(right))) == BLUE


def test_a_renderer_says_why_it_cannot_draw():
    with vpxm.Renderer():
        pass
    with pytest.raises(vpxm.Error, match="--no-such"), vpxm.Renderer(no_such=1) as renderer:
        renderer.draw(scene())
    with pytest.raises(vpxm.Error, match="closed"):
        renderer.draw(scene())


def test_save_writes_a_whole_file_or_none():
    vpxm.save([scene(background=RED), scene(background=BLUE, frame=70)], "a.bin.gz")
    with pytest.raises(vpxm.Error, match="frame 1"):
        vpxm.save([scene(), scene(Draw())], "a.bin.gz")
    with pytest.raises(vpxm.Error, match="no draw lists"):
        vpxm.save([], "a.bin.gz")
    assert [path.name for path in Path().iterdir()] == ["a.bin.gz"]
    assert [colour(image) for image in vpxm.frames("a.bin.gz")] == [RED, BLUE]
    program("trim", "a.bin.gz", "--frames", "1", "-o", "last.bin")
    assert [colour(image) for image in vpxm.frames("last.bin")] == [BLUE]


def test_commands_speak_in_the_lists_names_and_offsets():
    offsets = {"geometry_offset": 7001, "material_offset": 7002, "pose_offset": 7003}
    arm = Draw(500, square(0, 8), diffuse=RED, label="gun", path="mech 2/left arm", **offsets)
    other = Draw(mesh=square(8, 16), diffuse=BLUE, label="gun", path="mech 1/left arm")
    vpxm.save([scene(arm, other, offset=7004)], "a.bin")
    picked = program("pick", "a.bin", "4,8")
    assert {word.strip(",):") for word in picked.split() if "@" in word} == {"@7001", "@7002", "@7003", "@7004"}
    assert all(text in picked for text in ["geometry 500", '"gun"', '"mech 2"', '"left arm"'])
    assert "@" not in program("pick", "a.bin", "12,8").replace("@7004", "")
    for hidden, left in [
        ("mech 2", [BLACK, BLUE]),
        ("mech 1/left arm", [RED, BLACK]),
        ("mech 2/left arm/gun", [BLACK, BLUE]),
        ("left arm/gun", [BLACK, BLACK]),
        (500, [BLACK, BLUE]),
    ]:
        [image] = vpxm.frames("a.bin", hide=hidden)
        assert [colour(image, 4), colour(image, 12)] == left
    assert "there is no node" in program("pick", "a.bin", "4,8", "--hide", "2/left arm")
    [read] = vpxm.draws("a.bin")
    for name in "geometry", "label", "path", *offsets:
        assert getattr(read.draws[0], name) == getattr(arm, name)
    assert (read.offset, read.draws[1].pose_offset) == (7004, None)

    vpxm.save([scene(dataclasses.replace(arm, world=np.eye(4) + np.eye(4, k=3) * 3))], "b.bin")
    program("export", "b.bin", "-o", "b.glb")
    glb = Path("b.glb").read_bytes()
    nodes = json.loads(glb[20 : 20 + struct.unpack_from("<I", glb, 12)[0]])["nodes"]
    assert any(node["name"].startswith("mech 2") for node in nodes)
    assert [node["translation"] for node in nodes if node["name"].startswith("gun")] == [[3, 0, 0]]


COUNTER = """
def decode(capture, frames):
    for frame in range(6):
        print("decoding", frame)
        yield vpxm.DrawList(camera=vpxm.Camera(8, 8), background=(frame / 255, 0, 0)) if WANTED else None
vpxm.serve_decoder(decode)
"""


def test_frames_keep_their_numbers_and_a_skipped_one_is_an_error():
    def levels(frames, wanted):
        decoder = script(COUNTER.replace("WANTED", wanted)) + " {frames}"
        return [image[0, 0, 0] for image in vpxm.frames(MOVING, frames, decoder=decoder, **PLAIN)]

    assert levels("1,4-", "frame in frames") == [1, 4, 5]
    assert levels(-1, "frame in frames") == [5]
    with pytest.raises(vpxm.Error, match="frame 2: the decoder skipped it"):
        levels("1-2", "frame != 2")
    with pytest.raises(vpxm.Error, match="no frame 6"):
        levels(6, "True")
    ahead = script("vpxm.serve_decoder(lambda _: [vpxm.DrawList(frame) for frame in (3, 7, 7)])")
    assert [scene.frame for scene in vpxm.draws(MOVING, [3, 7], decoder=ahead)] == [3, 7]
    with pytest.raises(vpxm.Error, match="skipped"):
        list(vpxm.draws(MOVING, 5, decoder=ahead))
    with pytest.raises(vpxm.Error, match="the list after frame 7"):
        list(vpxm.draws(MOVING, 8, decoder=ahead))


def test_what_a_decoder_printed_is_shown_if_it_dies(monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    decoder = script("import os\nprint('loaded')\nvpxm.serve_decoder(lambda _: (print('action 77'), os._exit(3)))")
    with pytest.raises(vpxm.Error, match=r"loaded\s+action 77"):
        list(vpxm.frames(MOVING, decoder=decoder))


def test_messages_are_the_records_that_dump_lists():
    data, records = MOVING.read_bytes(), list(vpxm.records(MOVING))
    expected = [(it.offset, it.action, data[it.offset + 12 :][: it.size]) for it in records]
    Path("a.gz").write_bytes(gzip.compress(data))
    assert list(vpxm.messages(MOVING)) == list(vpxm.messages("a.gz")) == expected
    last = records[-1].offset
    for cut in data[:-1], data[: last + 3], data[:last] + bytes(99), gzip.compress(data[:-1])[:-8]:
        Path("cut").write_bytes(cut)
        with pytest.warns(vpxm.CaptureWarning, match=f"byte {last}: .*cut short"):
            assert list(vpxm.messages("cut")) == expected[:-1]
    at = records[-3].offset
    for damage in b"XXXX" + data[at + 4 : at + 8], b"VPXM" + struct.pack("<I", 99999), bytes(8):
        Path("damaged").write_bytes(data[:at] + damage + data[at + 8 :])
        with pytest.raises(vpxm.Error, match=f"byte {at}"):
            list(vpxm.messages("damaged"))
    with pytest.raises(vpxm.Error, match="cannot read absent"):
        next(vpxm.messages("absent"))
