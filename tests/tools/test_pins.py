"""Every pin has a wheel for the Macs that the manual names, so nothing needs a compiler."""

import sys
from pathlib import Path

import pytest
from packaging.requirements import Requirement

pytestmark = pytest.mark.tools
PINS = Path(__file__).parents[2] / "deploy/requirements.txt"


@pytest.mark.parametrize("python", ["3.11.0", "3.12.10"], ids=["the oldest", "the Action's"])
@pytest.mark.parametrize("machine", ["x86_64", "arm64"])
def test_a_mac_installs_from_wheels(tool, tmp_path, machine, python):
    # pip would judge the markers by this machine.
    mac = {"sys_platform": "darwin", "platform_machine": machine, "python_full_version": python}
    pins = [Requirement(line) for line in PINS.read_text().splitlines()]
    wanted = [f"{p.name}{p.specifier}" for p in pins if not p.marker or p.marker.evaluate(mac)]
    download = (sys.executable, "-m", "pip", "download", "-q", "--no-deps", "--only-binary=:all:")
    target = (f"--platform=macosx_13_0_{machine}", f"--python-version={python}")
    done = tool(*download, *target, f"--dest={tmp_path}", *wanted)
    assert done.returncode == 0, done.stdout
