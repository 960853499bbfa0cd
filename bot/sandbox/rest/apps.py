"""The App itself: its settings, installations, tokens and deliveries."""

import secrets

from bot.sandbox import shapes
from bot.sandbox.auth import Lapsed
from bot.sandbox.clock import iso
from bot.sandbox.model import Delivery, Installation, Json, Refusal, Token, grants, not_found
from bot.sandbox.rest.routing import (
    APP,
    INTEGER,
    NOBODY,
    PAGING,
    REPO,
    TEXT,
    RestCall,
    RouteTable,
    array,
    fields,
    one_of,
)
from bot.sandbox.webhooks import is_loopback

routes = RouteTable()
HOUR, DAY = 3600, 86_400
TOKEN_LENGTH = 520
NARROWING = fields(
    repositories=array(TEXT, 500),
    repository_ids=array(INTEGER, 500),
    permissions={"type": "object", "additionalProperties": one_of("read write admin")},
)


@routes.add("GET /app", APP)
def get_app(call: RestCall) -> Json:
    return shapes.app(call.hub) | {"installations_count": len(call.hub.installations)}


@routes.add("GET /app/hook/config", APP)
def get_hook_config(call: RestCall) -> Json:
    hub = call.hub
    config = {"content_type": "json", "insecure_ssl": "0"}
    config["url"] = hub.hook_url or next(iter(hub.webhook_urls), "")
    return config | ({"secret": "********"} if hub.webhook_secret else {})


@routes.add("GET /app/installations", APP, query=PAGING)
def list_installations(call: RestCall) -> list[Json]:
    page = call.page(list(call.hub.installations.values()))
    return [shapes.installation(call.hub, item) for item in page]


@routes.add("GET /app/installations/{installation_id}", APP)
def get_installation(call: RestCall) -> Json:
    return shapes.installation(call.hub, _installation(call))


@routes.add(f"GET {REPO}/installation", APP)
def get_repo_installation(call: RestCall) -> Json:
    repo = call.hub.repos.get("{owner}/{repo}".format(**call.params).lower())
    if repo is None or repo.installation is None:
        raise not_found()
    return shapes.installation(call.hub, repo.installation)


@routes.add(
    "POST /app/installations/{installation_id}/access_tokens", APP, status=201, body=NARROWING
)
def create_token(call: RestCall) -> Json:
    hub, installation = call.hub, _installation(call)
    if installation.suspended:
        raise Lapsed(403, "This installation has been suspended")
    permissions = {"metadata": "read"} | (call.body.get("permissions") or installation.permissions)
    if not all(grants(installation.permissions, *wanted) for wanted in permissions.items()):
        raise Refusal(422, "The permissions requested are not granted to this installation.")
    own = [repo for repo in hub.repos.values() if repo.installation is installation]
    names = {name.lower() for name in call.body.get("repositories", [])}
    ids = set(call.body.get("repository_ids", []))
    if names - {repo.name.lower() for repo in own} or ids - {repo.id for repo in own}:
        raise Refusal(
            422,
            "There is at least one repository that does not exist or is not accessible to the "
            "parent installation.",
        )
    chosen = [repo for repo in own if repo.name.lower() in names or repo.id in ids]
    parts = (secrets.token_urlsafe(size) for size in (30, 150, 300))
    value = f"ghs_{hub.app_id}_{'.'.join(parts)}"[:TOKEN_LENGTH]
    expires = hub.clock.now() + HOUR
    scope = {repo.id for repo in chosen} or None
    hub.tokens[value] = Token(installation, scope, permissions, expires, hub.limits.token_lag)
    reply = {"token": value, "expires_at": iso(expires), "permissions": permissions}
    listed = {"repositories": [shapes.repository(repo) for repo in chosen]} if chosen else {}
    return reply | listed | {"repository_selection": "selected"}


@routes.add("GET /app/hook/deliveries", APP, query="per_page cursor status")
def list_deliveries(call: RestCall) -> list[Json]:
    cursor = call.query.get("cursor", f"v1_{2**63}").removeprefix("v1_")
    # The `failure` filter misses deliveries that got no answer at all.
    codes = {"": range(600), "success": range(200, 400), "failure": range(400, 600)}
    wanted = codes.get(call.query.get("status", ""))
    if not cursor.isdecimal() or wanted is None:
        raise Refusal(400, "Invalid cursor or status")
    rows = [d for d in reversed(_kept(call)) if d.id < int(cursor) and d.status in wanted]
    if len(rows) > call.per_page:
        call.link("next", cursor=f"v1_{rows[call.per_page - 1].id}")
    return [_delivery(row) for row in rows[: call.per_page]]


@routes.add("GET /app/hook/deliveries/{delivery_id}", APP)
def get_delivery(call: RestCall) -> Json:
    found = _find_delivery(call)
    request = {"headers": {"X-GitHub-Event": found.event}, "payload": found.payload}
    return _delivery(found) | {"request": request, "response": {"headers": {}, "payload": None}}


@routes.add("POST /app/hook/deliveries/{delivery_id}/attempts", APP, status=202)
def redeliver(call: RestCall) -> Json:
    call.hub.webhooks.redeliver(_find_delivery(call))
    return {}


@routes.add("POST /app-manifests/{code}/conversions", NOBODY, status=201)
def convert_manifest(call: RestCall) -> Json:
    hub = call.hub
    manifest, started = hub.manifest_codes.pop(call.params["code"], ({}, 0.0))
    if hub.clock.now() > started + HOUR:
        raise not_found()
    hub.configure(manifest)
    hub.hook_url = manifest.get("hook_attributes", {}).get("url")
    if hub.hook_url and is_loopback(hub.hook_url):
        hub.webhook_urls = [hub.hook_url]
    return shapes.app(hub) | {
        "pem": hub.private_key,
        "client_secret": secrets.token_hex(20),
        "webhook_secret": (hub.hook_url and hub.webhook_secret) or None,
    }


def _installation(call: RestCall) -> Installation:
    if installation := call.hub.installations.get(int(call.params["installation_id"])):
        return installation
    raise not_found()


def _kept(call: RestCall) -> list[Delivery]:
    oldest = call.hub.clock.now() - (7 if call.hub.enterprise else 3) * DAY
    return [d for d in call.hub.deliveries if d.status is not None and d.delivered_at > oldest]


def _find_delivery(call: RestCall) -> Delivery:
    for delivery in _kept(call):
        if delivery.id == int(call.params["delivery_id"]):
            return delivery
    raise not_found()


def _delivery(delivery: Delivery) -> Json:
    code = delivery.status or 0
    failure = f"Invalid HTTP Response: {code}" if code else "failed to connect to host"
    return {
        "id": delivery.id,
        "guid": delivery.guid,
        "delivered_at": iso(delivery.delivered_at),
        "redelivery": delivery.redelivery,
        "duration": round(delivery.duration, 2),
        "status": "OK" if 200 <= code < 300 else failure,
        "status_code": code,
        "event": delivery.event,
        "action": delivery.action,
        "installation_id": delivery.payload.get("installation", {}).get("id"),
        "repository_id": delivery.payload.get("repository", {}).get("id"),
    }
