"""Made-up keys. They are put together at run time, so that no scanner finds one in these files."""

import base64
import json
import random
import string

MIXED, HEX = string.ascii_letters + string.digits, "0123456789abcdef"


def noise(length, alphabet=MIXED, seed=1):
    return "".join(random.Random(f"{seed} {length}").choices(alphabet, k=length))


def vendor_keys(seed=1):
    """By the kind that each is reported as."""

    def some(length, alphabet=MIXED):
        return noise(length, alphabet, seed)

    body = "\n".join(noise(64, seed=seed + line) for line in range(4))
    edge = "-----{} RSA PRIVATE" + " KEY-----"
    return {
        "Anthropic API Key": "sk-ant-" + f"api03-{some(93, MIXED + '-_')}AA",
        "API Key": "sk-" + f"proj-{some(48)}",
        "AWS Access Key": "AKIA" + some(16, string.ascii_uppercase + "234567"),
        "Discord Bot Token": f"M{some(23)}.{some(6)}.{some(27)}",
        "GitHub Token": "ghp_" + some(36),
        "GitLab Token": "glpat-" + some(20),
        "Google API Key": "AIza" + some(35),
        "Mailchimp Access Key": some(32, HEX) + "-us12",
        "Private Key": f"{edge.format('BEGIN')}\n{body}\n{edge.format('END')}",
        "SendGrid API Key": f"SG.{some(22)}.{some(43)}",
        "Slack Token": "xoxb-" + f"{some(11, string.digits)}-{some(12, string.digits)}-{some(24)}",
        "Square OAuth Secret": "sq0csp-" + some(43),
        "Stripe Access Key": "sk_" + "live_" + some(24),
        "Twilio API Key": "SK" + some(32, HEX),
    }


def encoded(text):
    return base64.urlsafe_b64encode(text.encode()).decode()


def jwt(**claims):
    head, body = (encoded(json.dumps(part)).rstrip("=") for part in ({"alg": "HS256"}, claims))
    return f"{head}.{body}.{noise(43)}"


def samples():
    return [
        *(f'key = "{key}"\n' for key in vendor_keys().values()),
        f"curl -H 'Authorization: Bearer {jwt(sub='u7')}' https://app:{noise(9)}@example.com/a",
        json.dumps(
            {"env": {"DB_PASSWORD": noise(8), "Authorization": f"Basic {encoded('a:b7k2m9x4')}"}}
        ),
    ]
