"""A Python function as vpxm's ``--renderer``."""

import itertools
import json
import os
import secrets
import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import nullcontext, suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from threading import Thread

import numpy as np
from numpy.typing import ArrayLike

from ._program import DIFFERENT, Error, Frames, command_line, frame_spec, private_stdout, running

#: Takes a frame's number. Returns height x width x 3 bytes, with row 0 at the top; a fourth channel is dropped.
DrawFrame = Callable[[int], ArrayLike]

_reports: set[str] = set()


def serve(draw: DrawFrame) -> None:
    """Makes the calling script a streaming renderer, for ``--renderer "python SCRIPT {capture} {frames}"``.

    The script's last argument must be ``{frames}``. From this call on, whatever it prints goes to stderr.
    """
    if len(sys.argv) < 2:
        raise Error(f'this script is for vpxm to run: --renderer "python {sys.argv[0]} {{capture}} {{frames}}"')
    with private_stdout() as stream:
        for frame in map(int, Path(sys.argv[-1]).read_text().split()):
            stream.write(_ppm(draw, frame))
            stream.flush()


def bless(draw: DrawFrame, name: str, frames: Frames | None = None, **options: object) -> str:
    """Records ``draw``'s pictures as the goldens of one capture, and returns what ``vpxm bless`` says."""
    with nullcontext() if frames is None else frame_spec(frames) as spec:
        _, said = _run_with(draw, "bless", name, {"frames": spec, **options})
    return said


def assert_goldens(draw: DrawFrame, name: str, **options: object) -> None:
    """Fails where ``vpxm check`` would for one capture. Only a failure leaves a report, and it names the folder."""
    __tracebackhide__ = True
    out = options.get("out") or _report_folder(name)
    code, said = _run_with(draw, "check", name, {**options, "out": out, "embedded": True})
    if code == DIFFERENT:
        _reports.add(os.path.abspath(str(out)))
        raise AssertionError(f"{said}\nto accept: call vpxm.bless with the same function, name and folders")


def _report_folder(name: str) -> str:
    """One that holds no other failure of this run, even where pytest-xdist spreads the tests over processes."""
    first = "-".join(filter(None, [f"vpxm-report/{name}", os.environ.get("PYTEST_XDIST_WORKER")]))
    folders = itertools.chain([first], (f"{first}-{count}" for count in itertools.count(2)))
    return next(folder for folder in folders if os.path.abspath(folder) not in _reports)


def _ppm(draw: DrawFrame, frame: int) -> bytes:
    image = np.asarray(draw(frame))
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] not in (3, 4):
        raise Error(f"frame {frame}: expected height x width x 3 of uint8, but got {image.shape} of {image.dtype}")
    return b"P6\n%d %d\n255\n" % (image.shape[1], image.shape[0]) + image[:, :, :3].tobytes()


def _run_with(draw: DrawFrame, command: str, name: str, options: dict[str, object]) -> tuple[int, str]:
    """``draw`` runs on this thread, so its OpenGL context, fixtures and exceptions work as usual."""
    key = secrets.token_bytes()
    with Listener(authkey=key) as listener, tempfile.TemporaryFile() as stdout:
        relay = shlex.join([sys.executable, str(Path(__file__).with_name("_relay.py"))])
        words = command_line(command, name, {**options, "renderer": relay + " {capture} {frames}", "jobs": 1})
        variables = {"VPXM_RELAY": json.dumps([os.fsdecode(listener.address), key.hex()])}
        with running(words, stdout, variables=variables) as process:

            def wake_at_exit() -> None:
                process.wait()
                with suppress(OSError, EOFError), Client(listener.address, authkey=key) as connection:
                    connection.send(None)

            Thread(target=wake_at_exit, daemon=True).start()
            try:
                _answer_relays(draw, listener)
            finally:
                process.terminate()
        stdout.seek(0)
        return process.returncode, stdout.read().decode(errors="replace").strip()


def _answer_relays(draw: DrawFrame, listener: Listener) -> None:
    captures = set()
    while True:
        with listener.accept() as relay:
            if (request := relay.recv()) is None:
                return
            capture, frames = request
            captures.add(capture)
            if len(captures) > 1:
                raise Error(f"name one capture, not a folder: {' and '.join(sorted(captures))} both match")
            for frame in frames:
                picture = _ppm(draw, frame)
                try:
                    relay.send_bytes(picture)
                except OSError:
                    break  # vpxm has stopped the relay, and says why.
