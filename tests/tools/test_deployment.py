"""What the Compose file describes, as plain processes on loopback.

Two replicas from the image's environment, PostgreSQL with a password, and Caddy in front.
"""

import asyncio
import subprocess
import tempfile
from contextlib import suppress
from pathlib import Path

import aiohttp
import psycopg
import pytest
from yarl import URL

from tests.postgres.cluster import Cluster
from tests.support.app import FLEET, REVIEWER, misspelt
from tests.support.setup import blank_env, create_at_github, free_port, listens, reaudit, visit
from tests.tools.image import ROOT, Image, hand_over, unprivileged

pytestmark = [pytest.mark.tools, pytest.mark.timeout(900)]

TOOLS = ROOT / ".cache/deploy-tools/bin"
PASSWORD = "open@sesame/1"


@pytest.fixture
def image():
    with tempfile.TemporaryDirectory(prefix="reaudit-image-") as folder:
        yield Image(Path(folder))


@pytest.fixture
def database():
    with Cluster() as cluster:
        url = cluster.new_database()
        with psycopg.connect(url, autocommit=True) as connection:
            connection.execute(f"ALTER ROLE reaudit PASSWORD '{PASSWORD}'")
            connection.execute(f"CREATE ROLE guest LOGIN PASSWORD '{PASSWORD}'")
            (cluster.folder / "data/pg_hba.conf").write_text("local all all scram-sha-256\n")
            connection.execute("SELECT pg_reload_conf()")
        yield url


@pytest.fixture
def start(tmp_path):
    processes = []

    def start(name, command, env, **options):
        with (tmp_path / f"{name}.log").open("a") as log:
            processes.append(subprocess.Popen(command, env=env, stdout=log, stderr=log, **options))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
    for log in tmp_path.glob("*.log"):
        print(log.name, log.read_text())


async def until(url, holds=lambda page: page.status == 200):
    async with asyncio.timeout(120):
        while True:
            with suppress(aiohttp.ClientError):
                if holds(page := await visit(url)):
                    return page
            await asyncio.sleep(0.2)


def proxy(start, folder, url, ports):
    text = (ROOT / "deploy/Caddyfile").read_text()
    for name, port in ports.items():
        text = text.replace(f"{name}:3000", f"127.0.0.1:{port}")
    (folder / "Caddyfile").write_text(
        text.replace("admin off", "admin off\ndefault_bind 127.0.0.1")
    )
    start("proxy", [TOOLS / "caddy", "run"], {"DOMAIN": url, "HOME": str(folder)}, cwd=folder)


def prometheus(start, folder, ports):
    targets, address = [f"127.0.0.1:{port}" for port in ports.values()], f"127.0.0.1:{free_port()}"
    job = f"{{job_name: reaudit, scrape_interval: 2s, static_configs: [{{targets: {targets}}}]}}"
    (folder / "prometheus.yml").write_text(f"scrape_configs: [{job}]\n")
    start("prometheus", [TOOLS / "prometheus", f"--web.listen-address={address}"], {}, cwd=folder)
    return URL(f"http://{address}/api/v1/query")


async def test_set_up_review_and_replace_the_replicas(github, image, database, start, tmp_path):
    assert image.final["USER"] == "10001:10001"
    hand_over(image.folder)
    env = image.env | blank_env(github, image.folder / "data") | {"REAUDIT_HOST": "127.0.0.1"}
    env |= {"REAUDIT_DATABASE_URL": database, "PGPASSWORD": PASSWORD, "REAUDIT_LINGER_SECONDS": "3"}
    url, ports = env["REAUDIT_PUBLIC_URL"], {"app-1": free_port(), "app-2": free_port()}

    def replica(name, command=image.command):
        return start(name, command, env | {"PORT": str(ports[name])}, cwd="/", **unprivileged())

    def logged(name):
        return (tmp_path / f"{name}.log").read_text()

    proxy(start, tmp_path, url, ports)
    await github.wait_for(lambda: listens(URL(url).port))
    assert (await visit(f"{url}/setup?token=UNLOGGED")).status >= 502
    replicas = {name: replica(name) for name in ports}
    await github.wait_for(lambda: all(f"{url}/setup?" in logged(name) for name in ports), 120)
    (link,) = {w for name in ports for w in logged(name).split() if w.startswith(f"{url}/setup?")}
    assert await asyncio.to_thread(replica("app-1", image.health_check).wait) == 0
    await until(link)
    assert "The App is running" in (await visit(await create_at_github(link))).text
    for port in ports.values():
        await until(f"http://127.0.0.1:{port}/readyz")
    await until(f"{url}/readyz")
    assert (await visit(f"{url}/metrics")).status == 404
    assert "/reaudit keep NAME" in (await visit(url)).text
    query = prometheus(start, tmp_path, ports)

    repo, pulls = github.create_repo("acme/shop", FLEET), []
    for name, port in ports.items():  # an upgrade, while pull requests keep coming
        replicas[name].terminate()
        while replicas[name].poll() is None:
            pulls.append(repo.open_pr({REVIEWER: misspelt(), "n": str(len(pulls))}))
            await asyncio.sleep(1)
        assert replicas[name].returncode == 0
        replica(name)
        await until(f"http://127.0.0.1:{port}/readyz")
    await github.wait_for(lambda: all(pr.check and pr.reviews for pr in pulls), 180)
    await github.delivered()
    assert {(len(pr.checks), len(pr.reviews), pr.check.conclusion) for pr in pulls} == {
        (1, 1, "failure")
    }
    assert {delivery.status for delivery in github.deliveries} == {200, 202}
    await until(query.with_query(query="sum(reaudit_ready)"), lambda page: '"2"]' in page.source)

    status, output = await reaudit(env, "doctor")
    assert (status, "PostgreSQL" in output) == (0, True), output
    guest = {"REAUDIT_DATABASE_URL": database.replace("reaudit@/jobs1", "guest@/postgres")}
    assert "may not create the tables" in (await reaudit(env | guest, "doctor"))[1]
    assert "password" in (await reaudit(env | {"PGPASSWORD": "wrong-one"}, "doctor"))[1]
    assert "/setup" in logged("proxy")
    for secret in ("UNLOGGED", PASSWORD, github.webhook_secret, *github.tokens):
        assert not any(secret in logged(name) for name in ("proxy", *ports))
