"""A capture's records as objects."""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ._program import Frames, StrPath, frame_spec, output


@dataclass(frozen=True, slots=True)
class Record:
    """One record, as ``vpxm dump`` spells it out."""

    #: In the decompressed capture.
    offset: int
    #: The frame that the next commit makes.
    frame: int
    action: int
    #: The profile's name for the action, or ``"unknown"``.
    name: str
    #: The payload's length in bytes.
    size: int
    fields: dict[str, Any]
    #: The fields of further entries, where the record repeats.
    entries: list[dict[str, Any]]
    #: The words that the profile gives no meaning, by index, as unsigned integers.
    unknown: dict[int, int]
    #: Unknown words beyond those listed. ``full=True`` lists all.
    more: int
    #: Any bytes after the last whole word.
    tail: bytes


def records(capture: StrPath, frames: Frames = "all", **options: object) -> Iterator[Record]:
    """Yields the records that ``vpxm dump`` lists. Its filters are options, as in ``action="camera"``."""
    with output("dump", capture, {"frames": frame_spec(frames), "json": True, **options}) as stream:
        for line in map(json.loads, stream):
            yield Record(
                offset=line["offset"],
                frame=line["frame"],
                action=line["action"],
                name=line["name"],
                size=line["bytes"],
                fields=line["fields"],
                entries=line.get("entries", []),
                unknown={word["word"]: int(word["hex"], 16) for word in line["unknown"]},
                more=line["more"],
                tail=bytes(line["tail"]),
            )
