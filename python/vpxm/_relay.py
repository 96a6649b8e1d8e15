"""The renderer command behind `assert_goldens` and `bless`: it fetches each picture from the calling process."""

import json
import os
import sys
from multiprocessing.connection import Client
from pathlib import Path


def main(capture: str, frames_file: str) -> None:
    # As JSON, since an address may start with a NUL.
    address, key = json.loads(os.environ["VPXM_RELAY"])
    with Client(address, authkey=bytes.fromhex(key)) as caller:
        frames = [int(line) for line in Path(frames_file).read_text().split()]
        caller.send((capture, frames))
        for _ in frames:
            sys.stdout.buffer.write(caller.recv_bytes())
            sys.stdout.buffer.flush()


if __name__ == "__main__":
    main(*sys.argv[1:])
