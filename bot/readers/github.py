"""Snapshots of commits on GitHub. Trees and blobs never change, so both are cached by id."""

import base64
import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from cachetools import Cache, LRUCache

from bot.github.client import Repository
from bot.github.errors import NotVisible, RateLimited, RequestRefused, Unavailable
from bot.github.objects import has_id
from bot.readers.git import MODES
from rules.model.limits import MAX_FILE_BYTES, TOO_LARGE
from rules.model.snapshot import Entry, Mode

log = logging.getLogger(__name__)

CACHED_BYTES = 64 * 1024 * 1024
CACHED_ENTRIES = 250_000  # about 70 MB
OVERHEAD = 200  # bytes that even an empty blob takes in the cache
# GraphQL cuts a blob's text at 512,000 bytes, and a query at ten seconds.
MAX_TEXT_BYTES = 512_000
BATCH_BLOBS = 100
BATCH_BYTES = 4_000_000

Tree = tuple[Entry, ...]


class GitHubReader:
    """One serves every installation: a blob is only ever asked for by the id in a listed tree."""

    def __init__(self) -> None:
        self._trees: LRUCache[tuple[int, str], Tree] = LRUCache(
            CACHED_ENTRIES, lambda tree: len(tree) + 1
        )
        self._blobs: LRUCache[str, bytes] = LRUCache(CACHED_BYTES, lambda b: len(b) + OVERHEAD)

    async def tree(self, repo: Repository, commit: str) -> Tree:
        tree = self._trees.get((repo.id, commit))
        if tree is None:
            tree = tuple(await self._walk(repo, commit, ""))
            _keep(self._trees, (repo.id, commit), tree)
        return tree

    async def _walk(self, repo: Repository, sha: str, prefix: str) -> list[Entry]:
        try:
            listing = await repo.get("/git/trees/{sha}?recursive=1", sha=sha)
        except NotVisible:  # GitHub does not store the empty tree
            commit = await repo.get("/git/commits/{sha}", sha=sha)
            if has_id(b"", commit["tree"]["sha"], "tree"):
                return []
            raise
        if not listing["truncated"]:
            return _entries(listing, prefix)
        listing = await repo.get("/git/trees/{sha}", sha=sha)
        if listing["truncated"]:
            raise RequestRefused("a folder holds more files than GitHub will list", 200)
        entries = _entries(listing, prefix)
        for item in listing["tree"]:
            if item["type"] == "tree":
                # Cached on its own, so that the next commit lists only the folders that changed.
                below = await self.tree(repo, item["sha"])
                entries += (e._replace(path=f"{prefix}{item['path']}/{e.path}") for e in below)
        return entries

    async def blobs(self, repo: Repository, entries: Iterable[Entry]) -> dict[str, bytes | str]:
        """By id: the content, or the reason why there is none."""
        found: dict[str, bytes | str] = {}
        wanted = []
        for entry in {entry.oid: entry for entry in entries}.values():
            if entry.size > MAX_FILE_BYTES:
                found[entry.oid] = TOO_LARGE
            elif (data := self._blobs.get(entry.oid)) is not None:
                found[entry.oid] = data
            else:
                wanted.append(entry)
        try:
            for batch in _batches([entry for entry in wanted if entry.size <= MAX_TEXT_BYTES]):
                found |= await _texts(repo, batch)
        except RateLimited:
            # REST has a quota of its own, but a whole fleet would use that up too.
            if len(wanted) > BATCH_BLOBS:
                raise
        for entry in wanted:
            content = found.get(entry.oid)
            data = content if isinstance(content, bytes) else await _exact(repo, entry.oid)
            found[entry.oid] = data
            _keep(self._blobs, entry.oid, data)
        return found


def _keep(cache: Cache[Any, Any], key: object, value: object) -> None:
    if cache.getsizeof(value) <= cache.maxsize:
        cache[key] = value


def _entries(listing: Any, prefix: str) -> list[Entry]:
    return [
        Entry(prefix + i["path"], MODES.get(i["mode"], Mode.FILE), i["sha"], i.get("size", 0))
        for i in listing["tree"]
        if i["type"] != "tree"
    ]


def _batches(entries: Sequence[Entry]) -> Iterator[list[str]]:
    batch: list[str] = []
    size = 0
    for entry in entries:
        if len(batch) == BATCH_BLOBS or size + entry.size > BATCH_BYTES:
            yield batch
            batch, size = [], 0
        batch.append(entry.oid)
        size += entry.size
    if batch:
        yield batch


async def _texts(repo: Repository, oids: Sequence[str]) -> dict[str, bytes]:
    """The blobs that come through GraphQL intact. It re-encodes some, and omits binary ones."""
    fields = (f'b{i}: object(oid: "{o}") {{ ... on Blob {{ text }} }}' for i, o in enumerate(oids))
    try:
        aliases = {f"b{index}" for index in range(len(oids))}
        answer = await repo.query(" ".join(fields), attempts=2, may_fail=aliases)
    except Unavailable as error:
        log.info("%s; asking for fewer blobs at once", error)
        if len(oids) == 1:
            return {}
        half = len(oids) // 2
        # If half of it yields nothing either, size is not the trouble, and REST takes over.
        first = await _texts(repo, oids[:half])
        return first and first | await _texts(repo, oids[half:])
    found = {}
    for index, oid in enumerate(oids):
        text = (answer.get(f"b{index}") or {}).get("text")
        if text is not None and has_id(data := text.encode(errors="replace"), oid):
            found[oid] = data
    return found


async def _exact(repo: Repository, oid: str) -> bytes:
    data = base64.b64decode((await repo.get("/git/blobs/{oid}", oid=oid))["content"])
    if not has_id(data, oid):
        raise Unavailable("GitHub sent a file that does not match its id")
    return data
