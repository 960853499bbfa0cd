"""Calls that run code which is not on the page, in languages that are read by pattern."""

import base64
import re
from typing import NamedTuple

from rules.formats.patterns import late

ADDRESS = late(r"(?:https?|ftp)://[^\s\"'`|)<>]+|^[\w-]+(?:\.[\w-]+)+(?::\d+)?/\S*")
PAYLOAD = late(r"(?:\\x[0-9a-fA-F]{2}){4,}|(?<![\w+/.$-])[A-Za-z0-9+/]{10,}={0,2}(?![\w+/.(-])")

# Python, JavaScript, PHP and PowerShell.
_CALL = (
    r"(?:(?<![\w.])(?:exec|eval|Function)|\b(?:system|execSync)) ?\( ?"
    r"(?:\(?await |__import__\([\"'\w.]{1,30}\)\.|[\w.]{1,40}\( ?){0,5}[\w.]{0,40}?"
)
_EXPRESSION = r"\b(?:iex|invoke-expression)\b"
_WEB = r"\b(?:irm|iwr|invoke-webrequest|invoke-restmethod|downloadstring)\b"
ENCODED_CALL = late(
    rf"{_CALL}(?:(?:b(?:64|32|85)decode|base64_decode|decodebytes|atob|fromhex|unhexlify)\("
    r"|Buffer\.from\([^()\n]+, ?\\?[\"'](?:base64|hex))"
    r"|(?i:\b(?:powershell|pwsh)(?:\.exe)? (?:[^\n|;]{0,100} )?-e(?:c|n\w*)? +[\"']?[\w+/]{16}"
    rf"|{_EXPRESSION}[^\n]{{0,200}}frombase64string|frombase64string[^\n]*\| ?{_EXPRESSION})"
)
FETCHED_CALL = late(
    rf"{_CALL}(?:urlopen|requests\.get|httpx\.get|fetch)\("
    rf"|(?i:{_WEB}[^\n|]{{1,500}}\| ?{_EXPRESSION}|{_EXPRESSION} ?[\"(&$][^\n|]{{0,100}}{_WEB})"
)


class UnseenCode(NamedTuple):
    offset: int
    is_encoded: bool  # otherwise it is downloaded
    # The address, or the encoded text. Empty where the command does not spell it out.
    origin: str


def in_other_code(line: str) -> list[UnseenCode]:
    """What one line of another language runs unseen."""
    if call := ENCODED_CALL.search(line):
        payload = payload_in(line[call.start() :]) or payload_in(line)
        return [UnseenCode(call.start(), is_encoded=True, origin=payload)]
    if call := FETCHED_CALL.search(line):
        address = ADDRESS.search(line, call.start()) or ADDRESS.search(line)
        return [UnseenCode(call.start(), is_encoded=False, origin=address[0] if address else "")]
    return []


def decoded(payload: str) -> str:
    """The text that Base64 or hexadecimal digits stand for, or nothing if it is no text."""
    digits = payload.replace("\\x", "")
    try:
        is_hex = re.fullmatch(r"(?:[0-9a-fA-F]{2})+", digits)
        data = bytes.fromhex(digits) if is_hex else base64.b64decode(payload + "==")
        text = data.decode("utf-16-le" if data[1:2] == b"\0" else "utf-8")  # as PowerShell does
    except ValueError:
        return ""
    return text.strip() if "".join(text.split()).isprintable() else ""


def payload_in(text: str) -> str:
    """The longest word that looks encoded."""
    words = (word for word in PAYLOAD.findall(text) if decoded(word) or len(word) >= 40)
    return max(words, key=len, default="")
