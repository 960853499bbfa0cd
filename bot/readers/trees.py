"""List commits on GitHub. A folder never changes under its id, so each is cached by itself.

Most repositories come in one request. GitHub cuts a large one's listing short; then the folders
that the cache lacks are asked for, level by level and many to a query.
"""

import asyncio
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, NamedTuple

from cachetools import LRUCache

from bot.github.client import Repository
from bot.github.errors import NotVisible, RateLimited, RequestRefused
from bot.github.lookups import look_up
from bot.github.objects import has_id
from bot.readers.git import EXECUTABLE, MODES
from rules.model.snapshot import Entry, Mode

CACHED_ENTRIES = 400_000  # about 110 MB
MAX_ENTRIES = 2_000_000  # in a commit; a few nested trees can stand for billions
BATCH = 200  # folders in one query
FEW = 2  # so many folders are listed to the bottom at once, each by its own request
OUTLINE_REQUESTS = 3  # after so many, an outline lists only what it must
FIELDS = "... on Tree { entries { name mode oid size } }"
FOLDER_MODE = "040000"

Tree = tuple[Entry, ...]


class Subtree(NamedTuple):
    path: str  # ends in a slash, or is empty for the root
    oid: str  # for the root, the commit's


class Child(NamedTuple):
    name: str
    mode: str
    oid: str
    size: int


class FolderContent(NamedTuple):
    files: Tree
    folders: tuple[Subtree, ...]


class Outline(NamedTuple):
    entries: Tree
    is_whole: bool


class TreeCache:
    def __init__(self) -> None:
        self.contents: LRUCache[tuple[int, Subtree], FolderContent] = LRUCache(
            CACHED_ENTRIES, lambda content: len(content.files) + len(content.folders) + 1
        )
        # By repository: the folders in which a listing was cut short.
        self.large: LRUCache[int, set[str]] = LRUCache(10_000)

    async def whole(self, repo: Repository, commit: str) -> Tree:
        """Every file of the commit."""
        walk = CommitWalk(self, repo, commit)
        while unlisted := walk.descend():
            await walk.fetch(unlisted)
        return tuple(walk.files)

    async def outline(
        self, repo: Repository, commit: str, near: Collection[str], is_needed: Callable[[str], bool]
    ) -> Outline:
        """The commit's files, as far as the cache and a few requests reach.

        A folder is always listed if `is_needed` takes it and those above it. `near` names some
        of these in advance, which saves a request for each level.
        """
        walk = CommitWalk(self, repo, commit, near)
        while unlisted := walk.descend():
            if needed := [folder for folder in unlisted if is_needed(folder.path)]:
                await walk.fetch(needed)
            elif walk.requests < OUTLINE_REQUESTS:
                await walk.fetch(unlisted[:BATCH])
            else:
                break
        return Outline(tuple(walk.files), is_whole=not unlisted)


class CommitWalk:
    """One listing of one commit. It holds what it fetches, since the cache may be too small."""

    def __init__(
        self, cache: TreeCache, repo: Repository, commit: str, near: Collection[str] = ()
    ) -> None:
        self._cache, self._repo, self._near = cache, repo, near
        self._root = Subtree("", commit)
        self._large = cache.large.setdefault(repo.id, set())
        self._fetched: dict[Subtree, FolderContent] = {}
        self._unlisted = [self._root]
        self._has_tried_at_once = False
        self._entries = 0
        self.files: list[Entry] = []
        self.requests = 0

    def descend(self) -> list[Subtree]:
        """The folders that must be fetched next. The files above them are now in `files`."""
        pending, self._unlisted = self._unlisted[::-1], []
        while pending:
            folder = pending.pop()
            if (content := self._content(folder)) is None:
                self._unlisted.append(folder)
                continue
            self.files += content.files
            pending += reversed(content.folders)
            self._entries += len(content.files) + len(content.folders)
            if self._entries > MAX_ENTRIES:
                message = f"the repository holds more than {MAX_ENTRIES:,} files and folders"
                raise RequestRefused(message, 200)
        return self._unlisted

    async def fetch(self, folders: Sequence[Subtree]) -> None:
        """Learn something about these folders. Some may be unlisted still, for the next call."""
        if len(folders) > 2 * BATCH and not self._has_tried_at_once:
            await self._list_to_the_bottom(self._root)  # even cut short, it holds a great many
        elif len(folders) <= FEW and self._large.isdisjoint(folder.path for folder in folders):
            for folder in folders:
                await self._list_to_the_bottom(folder)
        else:
            for start in range(0, len(folders), BATCH):
                await self._list_level(folders[start : start + BATCH])

    def _content(self, folder: Subtree) -> FolderContent | None:
        return self._fetched.get(folder) or self._cache.contents.get((self._repo.id, folder))

    def _keep(self, folder: Subtree, children: Iterable[Child]) -> None:
        # A listing that is known stays, so that commits share its entries in memory.
        content = self._content(folder) or _folder_content(folder.path, children)
        self._fetched[folder] = content
        contents = self._cache.contents
        if contents.getsizeof(content) <= contents.maxsize:
            contents[self._repo.id, folder] = content

    async def _list_to_the_bottom(self, top: Subtree) -> None:
        if top == self._root:
            self._has_tried_at_once = True
        listing = await self._get(top, "/git/trees/{sha}?recursive=1")
        folders = await asyncio.to_thread(_group, top, listing["tree"])
        for folder, children in folders.items():
            if not listing["truncated"] or (folder != top and _is_complete(children, folder.oid)):
                self._keep(folder, children)
            elif children or folder == top:
                self._large.add(folder.path)

    async def _list_level(self, folders: Sequence[Subtree]) -> None:
        """List each of these folders, but not those inside it."""
        try:
            if self._root in folders:
                await self._query_top()
            else:
                await self._query(folders)
        except RateLimited:
            # REST has a quota of its own, but a request for each folder would use that up too.
            if len(folders) > FEW:
                raise
        for folder in folders:
            if folder in self._fetched:
                continue
            if folder.path not in self._large:
                await self._list_to_the_bottom(folder)
                continue
            listing = await self._get(folder, "/git/trees/{sha}")
            if listing["truncated"]:
                raise RequestRefused("a folder holds more files than GitHub will list", 200)
            self._keep(folder, _group(folder, listing["tree"])[folder])

    async def _query(self, folders: Sequence[Subtree]) -> None:
        oids = dict.fromkeys(folder.oid for folder in folders)
        self.requests += 1
        found = _complete_trees(await look_up(self._repo, [f'oid: "{o}"' for o in oids], FIELDS))
        for folder in folders:
            if folder.oid in found:
                self._keep(folder, found[folder.oid])

    async def _query_top(self) -> None:
        """List the root, and with it the folders that are known to be wanted after it."""
        paths = sorted({"", *self._large, *self._near}, key=len)[:BATCH]
        names = (f"{self._root.oid}:{path.removesuffix('/')}" for path in paths)
        arguments = [f"expression: {json.dumps(name, ensure_ascii=False)}" for name in names]
        self.requests += 1
        answers = await look_up(self._repo, arguments, FIELDS)
        found = _complete_trees(answers)
        if answers[0] is None or answers[0]["oid"] not in found:
            return
        self._keep(self._root, found[answers[0]["oid"]])
        for path, answer in zip(paths[1:], answers[1:], strict=True):
            if answer and answer["oid"] in found:
                self._keep(Subtree(path, answer["oid"]), found[answer["oid"]])

    async def _get(self, folder: Subtree, path: str) -> Any:
        self.requests += 1
        try:
            return await self._repo.get(path, sha=folder.oid)
        except NotVisible:  # GitHub does not store the empty tree
            oid = folder.oid
            if folder == self._root:
                oid = (await self._repo.get("/git/commits/{sha}", sha=oid))["tree"]["sha"]
            if has_id(b"", oid, "tree"):
                return {"tree": [], "truncated": False}
            raise


def _group(top: Subtree, items: Iterable[Any]) -> dict[Subtree, list[Child]]:
    """The children of each folder in a REST listing."""
    folders = {"": top}
    children = defaultdict(list)
    for item in items:
        parent, _, name = item["path"].rpartition("/")
        children[parent].append(Child(name, item["mode"], item["sha"], item.get("size", 0)))
        if item["mode"] == FOLDER_MODE:
            folders[item["path"]] = Subtree(f"{top.path}{item['path']}/", item["sha"])
    return {folder: children[path] for path, folder in folders.items()}


def _complete_trees(answers: Iterable[Any]) -> dict[str, list[Child]]:
    """By id, the children of each tree that GraphQL gave in full."""
    found = {}
    for answer in filter(None, answers):
        entries = filter(None, answer.get("entries") or ())
        children = [Child(e["name"], f"{e['mode']:06o}", e["oid"], e["size"]) for e in entries]
        if _is_complete(children, answer["oid"]):
            found[answer["oid"]] = children
    return found


def _is_complete(children: Iterable[Child], oid: str) -> bool:
    """Whether git gives these children that id, which proves that none is missing."""

    def order(child: Child) -> bytes:
        return (f"{child.name}/" if child.mode == FOLDER_MODE else child.name).encode()

    rows = (
        f"{child.mode.lstrip('0')} {child.name}\0".encode() + bytes.fromhex(child.oid)
        for child in sorted(children, key=order)
    )
    return has_id(b"".join(rows), oid, "tree")


def _folder_content(path: str, children: Iterable[Child]) -> FolderContent:
    files, folders = [], []
    for name, mode, oid, size in children:
        if mode == FOLDER_MODE:
            folders.append(Subtree(f"{path}{name}/", oid))
        else:
            kind = MODES.get(mode, Mode.FILE)
            files.append(Entry(path + name, kind, oid, size, is_executable=mode == EXECUTABLE))
    return FolderContent(tuple(files), tuple(folders))
