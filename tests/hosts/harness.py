"""Run a real host CLI on a scratch project, cut off from the network and from this account.

An observer is a module that calls `serve`. `ask` starts it in a new network namespace with an
empty environment, where the CLI has a dummy key and a mock model on loopback. The file system
is not sandboxed, and a project can start its own commands: observe only files that you trust.
"""

import json
import os
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

from tests.support.files import write

ROOT = Path(__file__).parents[2]
INSTALLED = ROOT / ".cache/hosts"
SYSTEM_PATH = ["/usr/bin", "/bin", "/usr/sbin", "/sbin"]


def ask(observer, case):
    """What the host loads from a case: {"fatal", "agents", "skills", "warnings"}."""
    node = shutil.which("node")
    path = ":".join([str(Path(node).parent), *SYSTEM_PATH] if node else SYSTEM_PATH)
    unshare = ["unshare", "-n" if os.geteuid() == 0 else "-rn"]
    done = subprocess.run(
        [*unshare, sys.executable, "-m", f"tests.hosts.{observer}"],
        cwd=ROOT,
        env={"PATH": path},
        input=json.dumps(case),
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def serve(observe, reply):
    """The observer's side of `ask`. `reply` is the events with which the mock model answers.

    It may be a function that gives them for a request.
    """
    if not all(name == "lo" or _is_down(name) for _, name in socket.if_nameindex()):
        sys.exit("an observer runs only in a network namespace of its own: use harness.ask")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    case = json.load(sys.stdin)
    with tempfile.TemporaryDirectory() as scratch, Mock(reply) as mock:
        print(json.dumps(observe(Run(Path(scratch).resolve(), case), mock)))


def _is_down(interface):
    """Some kernels put idle tunnel devices into every new namespace."""
    shown = subprocess.run(["ip", "-o", "link", "show", interface, "up"], capture_output=True)
    return shown.returncode == 0 and not shown.stdout.strip()


class Run:
    """A case laid out as a git repository and a home folder."""

    def __init__(self, scratch, case):
        self.repo, self.home = scratch / "repo", scratch / "home"
        self.repo.mkdir()
        self.home.mkdir()
        write(self.repo, case["files"])
        write(self.home, {p.removeprefix("~/"): v for p, v in case.get("user_files", {}).items()})
        self.cwd = self.repo / case.get("cwd", ".")
        self.has_plugins = False  # some were installed in its home folder
        self.case, self.trusted = case, case.get("trusted", True)
        self.env = {"PATH": os.environ["PATH"], "HOME": str(self.home)}
        subprocess.run(["git", "init", "-q", self.repo], env=self.env, check=True)

    def call(self, *command, answer=b""):
        options = {"cwd": self.cwd, "env": self.env, "capture_output": True, "timeout": 240}
        return subprocess.run(command, input=answer, **options)

    def short(self, text):
        """With paths as cases write them."""
        return text.replace(f"{self.repo}/", "").replace(f"{self.home}/", "~/").strip()

    def marks(self):
        """The files that a case's own hooks, servers and commands made to show that they ran."""
        return sorted(path.name.removeprefix("ran-") for path in self.repo.glob("ran-*"))

    def refused(self, done):
        warnings = [self.short(done.stderr.decode())]
        return {"fatal": True, "agents": [], "skills": [], "warnings": warnings}


class Mock(HTTPServer):
    """A model endpoint that keeps each request and answers with `reply`."""

    def __init__(self, reply):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.reply, self.requests, self.paths = reply, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["Content-Length"]))
        request, reply = json.loads(body), self.server.reply
        self.server.requests.append(request)
        self.server.paths.append(self.path)
        events = reply(request) if callable(reply) else reply
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {event}\n\n" for event in events).encode())

    def log_message(self, *args):
        pass
