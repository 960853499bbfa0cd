"""The Dockerfile's build stage, run without Docker in a scratch folder, and never as root."""

import json
import os
import pwd
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def unprivileged():
    if os.geteuid() != 0:
        return {}
    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder):
    if who := unprivileged():
        for path in (folder, *folder.rglob("*")):
            os.chown(path, who["user"], who["group"], follow_symlinks=False)


def stages():
    text = (ROOT / "deploy/Dockerfile").read_text().replace("\\\n", " ")
    return [
        re.findall(r"^([A-Z]+) +(.*)", s, re.M) for s in re.split(r"^FROM .*", text, flags=re.M)
    ][1:]


class Image:
    def __init__(self, folder):
        build, final = stages()
        self.folder, self.final = folder, dict(final)
        self.venv, self._source = folder / "venv", folder / "src"
        self._source.mkdir()
        for instruction, arguments in build:
            {"COPY": self._copy, "RUN": self._run, "WORKDIR": str}[instruction](arguments)
        shutil.rmtree(self._source)  # the final stage has the environment alone
        self.env = dict(pair.split("=") for pair in self.final["ENV"].split())
        self.env["PATH"] = f"{self.venv}/bin"
        self.command = json.loads(self.final["ENTRYPOINT"]) + json.loads(self.final["CMD"])
        self.health_check = json.loads(self.final["HEALTHCHECK"].partition("CMD")[2])

    def _copy(self, arguments):
        *names, target = arguments.split()
        (self._source / target).mkdir(parents=True, exist_ok=True)
        for name in names:
            assert f"!{name}" in (ROOT / ".dockerignore").read_text().split()
            if (ROOT / name).is_dir():
                ignore = shutil.ignore_patterns("__pycache__")
                shutil.copytree(
                    ROOT / name, self._source / target, ignore=ignore, dirs_exist_ok=True
                )
            else:
                shutil.copy(ROOT / name, self._source / target)

    def _run(self, command):
        # Root's own Python may lie where nobody else can read it.
        python = shutil.which("python3", path=os.defpath) if unprivileged() else sys.executable
        command = re.sub("^python", python, command).replace("/opt/reaudit", str(self.venv))
        env = {name: value for name, value in os.environ.items() if name.startswith("PIP_")}
        hand_over(self.folder)
        done = subprocess.run(
            ["sh", "-c", command],
            cwd=self._source,
            env=env | {"PATH": os.defpath, "HOME": str(self.folder)},
            capture_output=True,
            text=True,
            **unprivileged(),
        )
        assert done.returncode == 0, done.stdout + done.stderr
