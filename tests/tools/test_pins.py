"""Every pin has a wheel for the Macs that the manual names, so nothing needs a compiler."""

import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.tools
PINS = Path(__file__).parents[2] / "deploy/requirements.txt"


@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_a_mac_installs_from_wheels(tool, tmp_path, machine):
    # pip would judge the markers by this machine.
    mac = {"sys_platform": "darwin", "platform_machine": machine}
    pins = [Requirement(line) for line in PINS.read_text().splitlines()]
    wanted = [f"{p.name}{p.specifier}" for p in pins if not p.marker or p.marker.evaluate(mac)]
    download = (sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:")
    target = (f"--platform=macosx_13_0_{machine}", "--python-version=3.12", f"--dest={tmp_path}")
    done = tool(*download, *target, *wanted)
    assert done.returncode == 0, done.stdout
