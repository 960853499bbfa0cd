"""The browser's half of the manifest flow: a page with a button, then a redirect with a code."""

import html
import json
import secrets

from aiohttp import web
from jsonschema import Draft202012Validator
from yarl import URL

from bot.sandbox.hub import Hub
from bot.sandbox.model import EVENT_PERMISSIONS, Json, grants
from bot.sandbox.rest.routing import TEXT, array, fields, one_of
from bot.sandbox.webhooks import is_loopback

LINK = TEXT | {"pattern": r"^https?://[\w.:\[\]-]+(/\S*)?$"}
FLAG: Json = {"type": "boolean"}
MANIFEST = fields(
    "url redirect_url",
    name=TEXT | {"minLength": 1, "maxLength": 34},
    description=TEXT,
    hook_attributes=fields("url", url=LINK, active=FLAG),
    callback_urls=array(LINK, 10),
    default_events=array(one_of(" ".join(EVENT_PERMISSIONS))),
    default_permissions={"type": "object", "additionalProperties": one_of("read write admin")},
    **dict.fromkeys(("url", "redirect_url", "setup_url"), LINK),
    **dict.fromkeys(("public", "request_oauth_on_install", "setup_on_update"), FLAG),
)


class ManifestFlow:
    def __init__(self, hub: Hub) -> None:
        self._hub = hub
        self._offers: dict[str, tuple[Json, str | None, float]] = {}

    def routes(self) -> list[web.RouteDef]:
        return [
            web.post("/settings/apps/new", self._offer),
            web.post("/organizations/{org}/settings/apps/new", self._offer),
            web.post("/settings/apps/create/{code}", self._create),
            web.get("/apps/{slug}/installations/new", self._install),
        ]

    async def _offer(self, request: web.Request) -> web.Response:
        try:
            manifest = json.loads(str((await request.post()).get("manifest", "")))
            self._validate(manifest)
        except ValueError as error:
            return _page("Invalid GitHub App configuration", html.escape(str(error)), 422)
        code = secrets.token_hex(20)
        self._offers[code] = manifest, request.query.get("state"), self._hub.clock.now()
        owner = html.escape(request.match_info.get("org", "your account"))
        form = (
            f"<p>{html.escape(manifest.get('name', ''))}</p>"
            f'<form method="post" action="/settings/apps/create/{code}">'
            f'<button type="submit">Create GitHub App for {owner}</button></form>'
        )
        return _page("Create GitHub App", form)

    async def _create(self, request: web.Request) -> web.Response:
        code = request.match_info["code"]
        if code not in self._offers:
            return _page("Page not found", "", 404)
        manifest, state, started = self._offers.pop(code)
        self._hub.manifest_codes[code] = manifest, started
        query = {"code": code} | ({"state": state} if state else {})
        raise web.HTTPFound(URL(manifest["redirect_url"]).update_query(query))

    async def _install(self, request: web.Request) -> web.Response:
        if request.match_info["slug"] != self._hub.slug:
            return _page("Page not found", "", 404)
        return _page(f"Install {html.escape(self._hub.name)}", "")

    def _validate(self, manifest: Json) -> None:
        if error := next(Draft202012Validator(MANIFEST).iter_errors(manifest), None):
            raise ValueError(f"{error.json_path}: {error.message}")
        events, hook = manifest.get("default_events", []), manifest.get("hook_attributes")
        permissions = {"metadata": "read", **manifest.get("default_permissions", {})}
        if bare := [event for event in events if not grants(permissions, EVENT_PERMISSIONS[event])]:
            raise ValueError(f"Default events are not supported by permissions: {', '.join(bare)}")
        if events and not hook:
            raise ValueError("Hook url cannot be blank")
        if hook and is_loopback(hook["url"]) and not self._hub.limits.local_hook_urls:
            raise ValueError("Hook url is not reachable over the public Internet")


def _page(title: str, content: str, status: int = 200) -> web.Response:
    text = f'<!DOCTYPE html><html lang="en"><title>{title}</title><h1>{title}</h1>{content}</html>'
    return web.Response(status=status, text=text, content_type="text/html")
