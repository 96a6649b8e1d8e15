"""The vpxm module, against the program's other outputs and against independent arithmetic."""

import base64
import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import vpxm

ROOT = Path(__file__).parents[2]
GENERATED = ROOT / "captures/generated"
MOVING = GENERATED / "moving-scene.raw.bin"


def program(*arguments):
    return subprocess.run([vpxm.program(), *arguments], capture_output=True, text=True, check=False)


@pytest.fixture
def project(tmp_path, monkeypatch):
    folder = tmp_path / "my project"
    (folder / "captures/generated").mkdir(parents=True)
    shutil.copy(MOVING, folder / "captures/generated")
    monkeypatch.chdir(folder)
    return folder


def grey(frame):
    return np.arange(6 * 8 * 3, dtype=np.uint8).reshape(6, 8, 3) + np.uint8(frame)


def test_frames_have_the_pixels_that_pick_reports():
    images = list(vpxm.frames(MOVING, [20, 3], ss=1))
    assert [image.shape for image in images] == [(256, 416, 3)] * 2
    for frame, image in zip([3, 20], images, strict=True):
        for x, y in [(0, 0), (200, 150), (350, 250)]:
            said = program("pick", MOVING, f"{x},{y}", f"--frame={frame}", "--ss=1").stdout
            assert f"colour {','.join(map(str, image[y, x]))}\n" in said


def test_every_way_of_naming_frames_agrees():
    every = list(vpxm.frames(MOVING, size="52x32"))
    for chosen, numbers in [(-1, [-1]), ("2,6-7", [2, 6, 7]), (range(1, 9, 3), [1, 4, 7]), (np.arange(2), [0, 1])]:
        assert np.array_equal(list(vpxm.frames(MOVING, chosen, size="52x32")), [every[n] for n in numbers])


def test_errors_carry_the_programs_message(tmp_path):
    with pytest.raises(vpxm.Error, match="^cannot read -absent.bin"):
        next(vpxm.frames("-absent.bin"))
    with pytest.raises(vpxm.Error, match="there is no frame 9999"):
        list(vpxm.draws(MOVING, 9999))
    with pytest.raises(vpxm.Error, match="--no-such"):
        next(vpxm.records(MOVING, no_such=1))
    data = MOVING.read_bytes()
    at = data.index(b"VPXM", len(data) - 2000)
    (tmp_path / "damaged.bin").write_bytes(data[:at] + b"XXXX" + data[at + 4 :])
    frames = vpxm.frames(tmp_path / "damaged.bin")
    assert next(frames).any()
    with pytest.raises(vpxm.Error, match=f"byte {at}"):
        list(frames)


@pytest.mark.parametrize("read", [vpxm.frames, vpxm.draws])
def test_doubts_become_warnings_even_if_the_reader_stops_early(read, tmp_path):
    unknown_action = b"VPXM" + (8).to_bytes(4, "little") + (77).to_bytes(8, "little")
    (tmp_path / "odd.bin").write_bytes(unknown_action + MOVING.read_bytes())
    with pytest.warns(vpxm.CaptureWarning, match="action 77"):
        next(read(tmp_path / "odd.bin"))


def test_a_newcomers_calls_work_or_say_why_not(project, monkeypatch):
    [image] = vpxm.frames(MOVING, frame=3, size=(52, 32), eye=np.array([0, 9, 15]))
    assert np.array_equal([image], list(vpxm.frames(MOVING, 3, size="52x32", eye="0,9,15")))
    with pytest.raises(vpxm.Error, match="output= cannot be set"):
        list(vpxm.frames(MOVING, 0, output="x.ppm"))
    with pytest.raises(AssertionError, match="to accept from the report: vpxm bless --from"):
        vpxm.assert_goldens(grey, "generated/moving-scene")
    assert "matrix: Takes a world point" in vpxm.Camera.__doc__
    subprocess.run([sys.executable, ROOT / "docs/examples/turret/generate.py", "turret.bin"], check=True)
    with pytest.warns(vpxm.CaptureWarning) as caught:
        list(vpxm.frames("turret.bin", 0, size=(52, 32)))
    assert any("left unexplained" in str(warning.message) for warning in caught)
    monkeypatch.delenv("VPXM", raising=False)
    monkeypatch.setattr("importlib.metadata.files", lambda _: None)
    with pytest.raises(vpxm.Error, match="set VPXM"):
        vpxm.program()


def python(text):
    done = subprocess.run([sys.executable, "-c", text, MOVING], capture_output=True, timeout=120, check=False)
    assert done.returncode == 0, done.stderr


@pytest.mark.skipif(not hasattr(os, "fork"), reason="only a fork shares the pipes")
def test_a_forked_pool_does_not_keep_the_program_running():
    python("""
import multiprocessing, sys, vpxm
frames, renderer = vpxm.frames(sys.argv[1]), vpxm.Renderer()
next(frames), renderer.draw(vpxm.DrawList())
with multiprocessing.get_context("fork").Pool(1) as pool:
    assert pool.apply(abs, [-1]) == 1 and next(frames).any() and renderer.draw(vpxm.DrawList()).size
    frames.close(), renderer.close()
""")


def test_a_list_of_frames_may_be_longer_than_a_command_line(project):
    chosen = [3, 7] * 400_000
    assert [scene.frame for scene in vpxm.draws(MOVING, chosen)] == [3, 7]
    assert "2 frames" in vpxm.bless(grey, "generated/moving-scene", chosen)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has these pipes and addresses")
def test_it_works_with_small_pipes_and_abstract_sockets(project, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr("fcntl.fcntl", refuse)
    monkeypatch.setattr("multiprocessing.connection.arbitrary_address", lambda _: f"\0vpxm-test-{os.getpid()}")
    assert next(vpxm.frames(MOVING)).any()
    assert "blessed" in vpxm.bless(grey, "generated/moving-scene", 0)


def test_the_program_is_found_where_pip_install_target_puts_it(project, monkeypatch):
    shutil.copytree(Path(vpxm.__file__).parent, "target/vpxm")
    Path("target/bin").mkdir()
    installed = project / "target/bin" / ("vpxm.exe" if sys.platform == "win32" else "vpxm")
    installed.touch()
    monkeypatch.delenv("VPXM", raising=False)
    monkeypatch.setenv("PYTHONPATH", "target")
    python(f"import vpxm; assert vpxm.program().samefile({str(installed)!r})")


def test_a_name_that_looks_like_a_message_is_not_one(tmp_path):
    with pytest.raises(vpxm.Error, match="(?s)^cannot read a.*warning: b"):
        next(vpxm.frames("a\nwarning: b"))


def test_the_compact_lines_of_draws_say_what_the_plain_ones_do():
    capture = ROOT / "captures/arena.raw.bin"
    lines = map(json.loads, program("draws", capture, "--frames", "0-/17").stdout.splitlines())
    for line, scene in zip(lines, vpxm.draws(capture, "0-/17"), strict=True):
        for plain, draw in zip(line["draws"], scene.draws, strict=True):
            assert base64.b64decode(plain["world"]) == draw.world.T.tobytes()
            for name in "geometry", "sides", "opacity", "label", "path", "pose_offset", "material_offset":
                assert plain[name] == getattr(draw, name)
            assert tuple(plain["diffuse"]) == draw.diffuse
            assert (plain["texture"] and tuple(plain["texture"]["offset"])) == (draw.texture and draw.texture.offset)


def test_a_passing_test_writes_nothing_and_no_test_replaces_anothers_report(project):
    def files():
        return {path: (path.stat().st_mtime_ns, path.stat().st_size) for path in project.rglob("*")}

    def failure(shift):
        with pytest.raises(AssertionError) as caught:
            vpxm.assert_goldens(lambda frame: grey(frame + shift), "generated/moving-scene")
        return str(caught.value)

    vpxm.bless(grey, "generated/moving-scene", 0)
    before = files()
    vpxm.assert_goldens(grey, "generated/moving-scene")
    assert files() == before
    first, second = failure(1), failure(2)
    assert "_relay" not in first and len(list(project.glob("vpxm-report/*/*/report.json"))) == 2
    before = files()
    vpxm.assert_goldens(grey, "generated/moving-scene")
    assert files() == before
    accept = shlex.split(re.search(r"to accept from the report: vpxm (.*)", second)[1])
    assert program(*accept).returncode == 0
    vpxm.assert_goldens(lambda frame: grey(frame + 2), "generated/moving-scene")


def test_records_tile_the_file():
    records, data = list(vpxm.records(MOVING, full=True)), MOVING.read_bytes()
    assert [record.offset for record in records] == [found.start() for found in re.finditer(b"VPXM", data)]
    for record in records:
        payload = data[record.offset + 12 :][: record.size]
        assert all(np.frombuffer(payload, "<u4", 1, 4 * at) == word for at, word in record.unknown.items())
    [commit] = vpxm.records(MOVING, 5, action="draw_scene")
    assert (commit.frame, commit.action) == (5, 9)


def test_draws_land_where_vpxm_draws_them():
    """The middle of a triangle shows either that draw or a nearer one."""
    capture = GENERATED / "baked-instances.raw.bin"
    [scene], shown = vpxm.draws(capture, 0), 0
    for draw in scene.draws:
        middle = np.append(draw.mesh.positions[draw.mesh.triangles[0]].mean(axis=0), 1)
        x, y, depth, _ = scene.camera.matrix @ draw.world @ middle
        pixel = f"{int(x / depth + scene.camera.width / 2)},{int(y / depth + scene.camera.height / 2)}"
        picked = program("pick", capture, pixel, "--ss=1").stdout
        nearest = float(re.search(r"at depth ([\d.]+)", picked)[1])
        assert nearest < depth * 1.02
        shown += nearest > depth * 0.98 and f"geometry {draw.geometry} " in picked
    assert shown > 0


def test_meshes_and_bitmaps_are_shared_between_frames_and_come_back():
    first, second = vpxm.draws(GENERATED / "baked-scroll.raw.bin", [0, 1])
    before, after = (next(draw for draw in scene.draws if draw.texture) for scene in (first, second))
    assert before.mesh is after.mesh and before.texture.bitmap is after.texture.bitmap
    assert before.texture.bitmap.texels.shape[2] == 4 and before.mesh.uvs.shape == (len(before.mesh.positions), 2)
    for capture in GENERATED.glob("baked-[dl]*.raw.bin"):
        assert all(len(draw.mesh.positions) for scene in vpxm.draws(capture) for draw in scene.draws)


def test_the_example_passes_and_then_fails_with_a_report(project):
    example = Path(shutil.copy(ROOT / "docs/examples/renderer/test_renderer.py", project))

    def python(*arguments):
        return subprocess.run([sys.executable, "-B", *arguments], capture_output=True, text=True, check=False)

    assert "blessed" in python(example).stdout
    assert python("-m", "pytest", example).returncode == 0
    example.write_text(example.read_text().replace("(80, 255, 120)", "(255, 80, 120)"))
    failed = python("-m", "pytest", example)
    assert failed.returncode == 1 and "frames differ" in failed.stdout
    report = project / "vpxm-report/generated/moving-scene"
    assert json.loads((report / "report.json").read_text())["status"] == "failed"
    assert (report / "index.html").exists()


def test_a_function_is_called_on_this_thread_for_the_blessed_frames_alone(project):
    vpxm.bless(grey, "generated/moving-scene", range(0, 30, 10), max_delta=2, ignore=[(0, 0, 1, 1), (2, 2, 1, 1)])
    calls = []

    def brighter(frame):
        calls.append((frame, threading.current_thread()))
        return grey(frame + 2)

    vpxm.assert_goldens(brighter, "generated/moving-scene")
    assert calls == [(frame, threading.current_thread()) for frame in (0, 10, 20)]
    with pytest.raises(AssertionError, match="3 of 3 frames differ"):
        vpxm.assert_goldens(lambda frame: grey(frame + 3), "generated/moving-scene")


def test_a_functions_mistakes_surface_and_bless_nothing(project):
    with pytest.raises(ZeroDivisionError):
        vpxm.bless(lambda frame: grey(1 // (frame - 2) + 2), "generated/moving-scene")
    with pytest.raises(vpxm.Error, match="frame 0: expected .* float64"):
        vpxm.bless(lambda frame: grey(frame) / 255, "generated/moving-scene")
    assert not list(project.glob("golden/**/frames.snap"))
    with pytest.raises(vpxm.Error, match="absent"):
        vpxm.assert_goldens(grey, "absent")
    with pytest.raises((vpxm.Error, AssertionError), match="bless"):
        vpxm.assert_goldens(grey, "generated/moving-scene")
    shutil.copy(MOVING, "captures/generated/another.raw.bin")
    with pytest.raises(vpxm.Error, match="one capture"):
        vpxm.bless(grey, "generated")


def test_serve_streams_whatever_the_function_prints(project):
    Path("serve.py").write_text(
        "import numpy, vpxm\n"
        "rgba = numpy.insert(numpy.arange(144, dtype='u1').reshape(6, 8, 3), 3, 7, axis=2)\n"
        "vpxm.serve(lambda frame: print(frame) or rgba + numpy.uint8(frame))\n"
    )
    vpxm.bless(grey, "generated/moving-scene", "0-/10")
    checked = program("check", "--renderer", shlex.quote(sys.executable) + " serve.py {capture} {frames}")
    assert checked.returncode == 0, checked
