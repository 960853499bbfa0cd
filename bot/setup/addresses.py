"""What can be told about a server's address by reading it. Nothing is sent."""

import ipaddress
import re
from urllib.parse import urlsplit

from bot.settings import GITHUB_API, base_url

# The last label starts with a letter, or `10.0.0` would pass for a name.
HOST_NAME = re.compile(r"(\w([\w-]*\w)?\.)*[a-z]([\w-]*\w)?\.?", re.ASCII)
PRIVATE_SUFFIXES = (".local", ".internal", ".lan", ".home.arpa")


def typed_url(text: str) -> str | None:
    """The URL that somebody meant, who may have left the scheme out. None if it is mistyped."""
    url = base_url(text if "://" in text else f"https://{text.strip()}")
    return url if url and is_well_formed(url) else None


def is_well_formed(url: str) -> bool:
    """Whether a `base_url` is free of the slips that still parse, such as `https://https://host`."""
    parts = urlsplit(url)
    host = (parts.hostname or "").encode("idna").decode()
    is_scheme_in_host = host in ("http", "https") or parts.netloc.endswith(":")
    if is_scheme_in_host or re.search("//|[,;:]", parts.path):
        return False
    return bool(_ip_address(url) or HOST_NAME.fullmatch(host))


def api_url_of(server: str) -> str:
    parts = urlsplit(server)
    host = parts.netloc.lower()
    if host in ("github.com", "www.github.com", "api.github.com"):
        return GITHUB_API
    if host.endswith(".ghe.com"):  # Enterprise Cloud with data residency
        return f"{parts.scheme}://api.{host.removeprefix('api.')}"
    return f"{parts.scheme}://{host}/api/v3"


def is_out_of_reach(url: str, api_url: str) -> bool:
    """Whether that GitHub cannot deliver there. An Enterprise Server may be on the same network."""
    if _is_loopback(url):
        return not _is_loopback(api_url)
    if api_url != GITHUB_API and not _host(api_url).endswith(".ghe.com"):
        return False
    if address := _ip_address(url):
        return not address.is_global
    return "." not in _host(url) or _host(url).endswith(PRIVATE_SUFFIXES)


def is_unencrypted(url: str) -> bool:
    """Whether traffic to this address crosses a network as plain text."""
    return urlsplit(url).scheme == "http" and not _is_loopback(url)


def _host(url: str) -> str:
    return (urlsplit(url).hostname or "").removesuffix(".")


def _ip_address(url: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(_host(url))
    except ValueError:
        return None


def _is_loopback(url: str) -> bool:
    if address := _ip_address(url):
        return address.is_loopback or address.is_unspecified
    return f".{_host(url)}".endswith(".localhost")
