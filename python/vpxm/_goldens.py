"""A Python function as vpxm's ``--renderer``."""

import os
import re
import secrets
import shlex
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Client, Listener
from pathlib import Path
from threading import Thread

import numpy as np
from numpy.typing import ArrayLike

from ._program import DIFFERENT, Error, Frames, command_line, frame_spec, running

#: Takes a frame's number. Returns height x width x 3 bytes, with row 0 at the top; a fourth channel is dropped.
Renderer = Callable[[int], ArrayLike]


def serve(draw: Renderer) -> None:
    """Makes the calling script a streaming renderer, for ``--renderer "python SCRIPT {capture} {frames}"``.

    The script's last argument must be ``{frames}``. From this call on, whatever it prints goes to stderr.
    """
    if len(sys.argv) < 2:
        raise Error(f'this script is for vpxm to run: --renderer "python {sys.argv[0]} {{capture}} {{frames}}"')
    with open(os.dup(1), "wb") as stream:
        os.dup2(2, 1)
        for frame in map(int, Path(sys.argv[-1]).read_text().split()):
            stream.write(_ppm(draw, frame))
            stream.flush()


def bless(draw: Renderer, name: str, frames: Frames | None = None, **options: object) -> str:
    """Records ``draw``'s pictures as the goldens of one capture, and returns what ``vpxm bless`` says."""
    _, said = _run_with(draw, "bless", name, {"frames": None if frames is None else frame_spec(frames), **options})
    return said


def assert_goldens(draw: Renderer, name: str, **options: object) -> None:
    """Fails where ``vpxm check`` would for one capture, and leaves its report in ``vpxm-report/NAME``, or ``out``."""
    __tracebackhide__ = True
    code, said = _run_with(draw, "check", name, {"out": f"vpxm-report/{name}", **options})
    if code == DIFFERENT:
        # vpxm's own advice names the relay, which has ended.
        advice = "to accept: call vpxm.bless with the same function, name and folders"
        raise AssertionError(re.sub(r"to accept: .*", advice, said))


def _ppm(draw: Renderer, frame: int) -> bytes:
    image = np.asarray(draw(frame))
    if image.dtype != np.uint8 or image.ndim != 3 or image.shape[2] not in (3, 4):
        raise Error(f"frame {frame}: expected height x width x 3 of uint8, but got {image.shape} of {image.dtype}")
    return b"P6\n%d %d\n255\n" % (image.shape[1], image.shape[0]) + image[:, :, :3].tobytes()


def _run_with(draw: Renderer, command: str, name: str, options: dict[str, object]) -> tuple[int, str]:
    """``draw`` runs on this thread, so its OpenGL context, fixtures and exceptions work as usual."""
    key = secrets.token_bytes()
    with Listener(authkey=key) as listener, tempfile.TemporaryFile() as stdout:
        relay = shlex.join([sys.executable, str(Path(__file__).with_name("_relay.py")), str(listener.address)])
        words = command_line(command, name, {**options, "renderer": relay + " {capture} {frames}", "jobs": 1})
        with running(words, stdout, VPXM_RELAY_KEY=key.hex()) as process:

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


def _answer_relays(draw: Renderer, listener: Listener) -> None:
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
