"""A server with no credentials, and a visitor who fills in its forms over plain HTTP."""

import asyncio
import json
import os
import socket
import sys
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from html.parser import HTMLParser
from pathlib import Path

import aiohttp
from yarl import URL

from bot.server.life import serve

ROOT = Path(__file__).parents[2]


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


def blank_env(github, data_dir):
    """No credentials, and every address on loopback."""
    github.limits.local_hook_urls = True
    port = free_port()
    return {name: value for name, value in github.env.items() if name.endswith("_URL")} | {
        "PORT": str(port),
        "REAUDIT_PUBLIC_URL": f"http://127.0.0.1:{port}",
        "REAUDIT_DATA_DIR": str(data_dir),
        "REAUDIT_CATCH_UP_SECONDS": "0",
    }


@dataclass
class Served:
    url: str
    task: asyncio.Task = None
    shown: list = field(default_factory=list)

    @property
    def link(self):
        return next(word for word in self.shown[0].split() if "token=" in word)


@asynccontextmanager
async def serving(github, env):
    """`reaudit serve`, inside the test's process."""
    served, stop = Served(f"http://127.0.0.1:{env['PORT']}"), asyncio.Event()
    served.task = asyncio.create_task(serve(env, stop, served.shown.append))
    await github.wait_for(lambda: served.task.done() or listens(int(env["PORT"])))
    if not served.task.done():
        # The port is open a moment before the link is shown. An answer comes after both.
        async with aiohttp.ClientSession() as session:
            await session.get(f"{served.url}/healthz")
    try:
        yield served
    finally:
        stop.set()
        await served.task


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


async def reaudit(env, *args):
    """The command, with this environment alone: its status, and all that it printed."""
    process = await asyncio.create_subprocess_exec(
        *(sys.executable, "-m", "bot", *args),
        env={"PATH": os.environ["PATH"], **env},
        cwd=ROOT,
        stdout=asyncio.subprocess.PIPE,
        stderr=asyncio.subprocess.STDOUT,
    )
    output, _ = await process.communicate()
    return process.returncode, output.decode()


class Page(HTMLParser):
    def __init__(self, response, source):
        super().__init__()
        self.status, self.url, self.headers = response.status, response.url, response.headers
        self.source, self.text, self.fields, self.links, self.action = source, "", {}, {}, None
        self._href = None
        self.feed(source)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        self._href = attrs.get("href")
        if tag == "form":
            self.action = self.url.join(URL(attrs["action"]))
        if tag == "input" and (attrs["type"] != "radio" or "checked" in attrs):
            self.fields[attrs["name"]] = attrs.get("value", "")

    def handle_data(self, data):
        self.text += data
        if self._href:
            self.links[data], self._href = self._href, None

    @property
    def manifest(self):
        return json.loads(self.fields["manifest"])

    async def submit(self, follow=True, **typed):
        return await visit(self.action, "POST", data=self.fields | typed, allow_redirects=follow)

    async def click(self, text):
        return await visit(self.url.join(URL(self.links[text])))


async def visit(url, method="GET", **options):
    assert URL(url).host == "127.0.0.1"
    async with aiohttp.request(method, url, **options) as response:
        return Page(response, await response.text())


async def create_at_github(link, **typed):
    """Go as far as GitHub's last button, and return where it sends the browser."""
    confirmation = await (await visit(link)).submit(**typed)
    assert confirmation.status == 200, confirmation.text
    created = await (await confirmation.submit()).submit(follow=False)
    return URL(created.headers["Location"])
