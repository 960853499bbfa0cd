"""The signature on a webhook."""

import hmac


def sign(body: bytes, secret: str) -> str:
    """The value of `X-Hub-Signature-256`."""
    return "sha256=" + hmac.digest(secret.encode(errors="surrogateescape"), body, "sha256").hex()
