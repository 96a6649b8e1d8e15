"""The example of docs/your-renderer.md, with the vpxm that $VPXM names."""

import json
import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DRAW = ROOT / "docs/examples/renderer/draw.py"
STORE = ["generated/moving-scene", "--captures", ROOT / "captures", "--golden", "golden-mine"]


def command(script):
    return shlex.join([sys.executable, str(script)]) + " {capture} {frames}"


def vpxm(*arguments, code=0):
    done = subprocess.run([os.environ["VPXM"], *arguments], capture_output=True, text=True, check=False)
    assert done.returncode == code, done.stdout + done.stderr
    return done.stdout


def edited(old, new):
    assert old in DRAW.read_text()
    Path("edited.py").write_text(DRAW.read_text().replace(old, new))
    return command("edited.py")


@pytest.fixture(autouse=True)
def blessed(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    vpxm("bless", *STORE, "--renderer", command(DRAW), "--frames", "0-/10", "--max-delta", "2")


def test_it_passes_as_three_shards():
    for shard in "123":
        vpxm("check", *STORE, "--renderer", command(DRAW), "--shard", f"{shard}/3", "--out", shard)
    [verdict] = json.loads(vpxm("merge", *"123", "--out", "all", "--json"))["verdicts"]
    assert verdict["compared"] == 5


def test_noise_passes_and_a_bug_does_not():
    assert "1 of --max-delta 2" in vpxm("check", *STORE, "--renderer", edited("[80, 255", "[81, 255"))
    assert "5 of 5 frames differ" in vpxm("check", *STORE, "--renderer", edited("= 1.3 *", "= 1.4 *"), code=1)
