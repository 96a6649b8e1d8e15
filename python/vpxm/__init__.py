"""Replays VPXM captures into numpy arrays, checks your own renderer against goldens, and draws your own lists.

What draws or inspects runs the ``vpxm`` program that came with this module, or the one that the environment variable
``VPXM`` names. Keyword arguments are that command's options: ``ss=1`` is ``--ss 1``, ``keep_going=True`` is
``--keep-going``, a tuple or an array is one value such as ``eye=(0, 9, 15)``, and a list repeats the option.
"""

from ._decoder import save, serve_decoder
from ._draws import draws
from ._frames import Image, frames
from ._goldens import assert_goldens, bless, serve
from ._messages import Message, messages
from ._program import CaptureWarning, Error, program
from ._records import Record, records
from ._renderer import Renderer
from ._scene import Bitmap, Camera, Draw, DrawList, Fog, Light, Lighting, Mesh, Texture

__all__ = [
    "Bitmap",
    "Camera",
    "CaptureWarning",
    "Draw",
    "DrawList",
    "Error",
    "Fog",
    "Image",
    "Light",
    "Lighting",
    "Mesh",
    "Message",
    "Record",
    "Renderer",
    "Texture",
    "assert_goldens",
    "bless",
    "draws",
    "frames",
    "messages",
    "program",
    "records",
    "save",
    "serve",
    "serve_decoder",
]
