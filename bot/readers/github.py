"""Snapshots of commits on GitHub. Trees and blobs never change, so both are cached by id."""

import base64
from collections.abc import Iterable, Iterator, Sequence

from cachetools import LRUCache

from bot.github.client import Repository
from bot.github.errors import RateLimited, Unavailable
from bot.github.lookups import look_up
from bot.github.objects import has_id
from bot.readers.trees import Tree, TreeCache
from rules.model.limits import MAX_FILE_BYTES, TOO_LARGE
from rules.model.snapshot import Entry

CACHED_BYTES = 64 * 1024 * 1024
OVERHEAD = 200  # bytes that even an empty blob takes in the cache
# GraphQL cuts a blob's text at 512,000 bytes, and a query at ten seconds.
MAX_TEXT_BYTES = 512_000
BATCH_BLOBS = 100
BATCH_BYTES = 4_000_000


class GitHubReader:
    """One serves every installation: a blob is only ever asked for by the id in a listed tree."""

    def __init__(self) -> None:
        self.trees = TreeCache()
        self._blobs: LRUCache[str, bytes] = LRUCache(CACHED_BYTES, lambda b: len(b) + OVERHEAD)

    async def tree(self, repo: Repository, commit: str) -> Tree:
        return await self.trees.whole(repo, commit)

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
            found[entry.oid] = self._blobs[entry.oid] = data
        return found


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
    found = {}
    answers = await look_up(repo, [f'oid: "{oid}"' for oid in oids], "... on Blob { text }")
    for oid, answer in zip(oids, answers, strict=True):
        text = (answer or {}).get("text")
        if text is not None and has_id(data := text.encode(errors="replace"), oid):
            found[oid] = data
    return found


async def _exact(repo: Repository, oid: str) -> bytes:
    data = base64.b64decode((await repo.get("/git/blobs/{oid}", oid=oid))["content"])
    if not has_id(data, oid):
        raise Unavailable("GitHub sent a file that does not match its id")
    return data
