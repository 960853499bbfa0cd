import json
import subprocess
import sys

import pytest

from rules.formats.secrets import find_possible_secrets, find_secrets, is_secret_setting, mask
from tests.support.keys import HEX, encoded, jwt, noise, vendor_keys

TAIL = "a1b2c3d4e5f6g7h8i9j0"


@pytest.mark.parametrize(
    ("template", "secret"),
    [
        ("use {} now", f"sk-ant-api03-{TAIL}"),
        ("a\\n{} b", f"ghp_{TAIL}"),
        ("id {}.", "AKIA" + "IOSFODNN7EXAMPLE"),
        ("jwt {}", f"eyJ{TAIL}.eyJ{TAIL}.{TAIL}"),
        ("key {} end", "-----BEGIN RSA " + "PRIVATE KEY-----\nabc\n-----END RSA PRIVATE KEY-----"),
        ("postgres://app:{}@db/x", "p@ss"),
        ("postgres://app:{}@db/x", "p@ss/w0rd"),
        ("git clone https://{}@example.com/a", TAIL),
        ("DB_PW={} make", "hunter"),
        ("Server=db;Pwd={};", "hunter"),
        ("docker login -u bob -p {} x", "hunter"),
        ("use {} now", "sk-live-abc123"),
        ("curl -H 'Authorization: Bearer {}' x", TAIL),
        ("Authorization: Basic {}", "Ym9iOmh1bnRlcjI="),
        ("DB_PASSWORD={} make", "hunter"),
        ('{{"api_key": {}, "a": 1}}', '"two words"'),
        ("deploy --auth-token {} -v", "abc"),
        ("The password is {} there", "hunter2"),
        ("curl -u bob:{} x", "hunter"),
        ("mysql -u root -p{} db", "hunter"),
        ("**Password:** {} here", "hunter"),
        ("'password' => {},", "'hunter'"),
        ("token := {}", '"a\\"b c"'),
        ("CREATE USER bob WITH PASSWORD {};", "'hunter'"),
        ("<password>{}</password>", "hunter"),
        ("SECRET_KEY_BASE={} rails s", TAIL),
        ("it is {}", "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCY3XAMPL3K9Y"),
    ],
)
def test_secrets_are_masked(template, secret):
    masked = mask(template.format(secret))
    assert masked == template.format("[masked]") == mask(masked)


@pytest.mark.parametrize(
    "text",
    [
        "Add a password column and a token table; the bearer tokens expire.",
        "Revert 3f786850e387550fdab836ed7e6dc881de23001b in src/components/UserProfile2/Settings",
        "Set primary_key=True and foreign_key: user_id, with max_tokens=100",
        "GITHUB_TOKEN=$TOKEN gh api https://example.com:8080/a@b",
        "TOKEN_TTL=3600 SECRET_FILE=/run/keys/a1 make",
        "PWD=/srv mkdir -p login && git clone ssh://git@example.com:22/a",
        "task-management-system-for-teams 199dc493-4f20-4d13-87a4-90967b31b81d",
    ],
)
def test_ordinary_text_is_kept(text):
    assert mask(text) == text


def sure(text, **options):
    return [(found.kind, text[found.start : found.end]) for found in find_secrets(text, **options)]


@pytest.mark.parametrize(("kind", "key"), vendor_keys().items(), ids=list(vendor_keys()))
@pytest.mark.parametrize("template", ["{}", "é😀\udc80 Use `{}`.\r\n", 'KEY="{}"', "a\\n{}\\n"])
def test_a_vendors_key_is_sure(kind, key, template):
    text = template.format(key)
    assert [found for found, _ in sure(text)] == [kind]
    assert sure(text)[0][1].strip('"') == key
    assert key[-12:] not in mask(text)


def test_a_key_is_found_anywhere_in_a_long_line():
    key = vendor_keys()["Twilio API Key"]
    for filler in range(85, 105):
        text = f"{noise(12, HEX)} " * 70 + " " * filler + f"{key} " + f"{noise(13, HEX)} " * 200
        assert sure(text) == [("Twilio API Key", key)]


def test_a_private_key_within_json():
    text = json.dumps({"private_key": vendor_keys()["Private Key"]})
    assert [kind for kind, _ in sure(text)] == ["Private Key"]


@pytest.mark.parametrize(
    ("template", "secret", "kind"),
    [
        ("postgres://app:{}@db.example.com/x", "Winter" + "7garden", "Password in a URL"),
        ("redis://:{}@localhost", noise(20), "Password in a URL"),
        ("with the header `Authorization: Bearer {}`.", noise(34), "Credential"),
        ("Authorization: Bearer {}", jwt(sub="u7", role="admin"), "Credential"),
        ("Authorization: Basic {}", encoded("deploy:Winter" + "7garden"), "Credential"),
        ("export SERVICE_API_KEY={}", noise(32, HEX), "Credential"),
    ],
)
def test_a_labelled_value_is_sure(template, secret, kind):
    assert sure(template.format(secret)) == [(kind, secret)]


HEADER = "-----BEGIN PRIVATE" + " KEY-----"


@pytest.mark.parametrize(
    "text",
    [
        "AKIA" + "IOSFODNN7EXAMPLE",
        "ghp_" + "x" * 36,
        "ghp_" + "1234567890abcdefghijklmnopqrstuvwxyz",
        f"ghp_{noise(36)}...",
        "sk-ant-" + "api03-your-key-goes-here-and-is-rather-long",
        "sk_" + f"test_{noise(24)}",
        f"{HEADER}\n...\n",
        f"Look for `{HEADER}` in the diff. {noise(64)}",
        "postgres://user:password@db.example.com/x",
        "postgres://app:P@ssw0rd1@db.example.com/x",
        "postgres://app:dev2024x@localhost/x",
        "https://bot:${GITHUB_TOKEN}@example.com and https://a:<token>@example.com",
        f"Authorization: Basic {encoded('user:password')}",
        f"Authorization: Bearer {jwt(sub='1234567890')}",
        f"API_TOKEN: {encoded('api-token-here')}",
        "const API_KEY = 'sk_" + "live_abc123xyz789'",
        "password: hunter2",
        f'{{"plainToken": "{noise(22)}"}}',
        f"PUBLIC_KEY={noise(32)} next_page_token={noise(33)} token=0x{noise(40, HEX)}",
        f'"integrity": "sha512-{noise(86)}==", account AC{noise(32, HEX)}',
        f"uses: actions/checkout@{noise(40, HEX)}",
    ],
)
def test_what_is_not_sure(text):
    assert sure(text) == []


@pytest.mark.parametrize(
    "template",
    [
        '{{"env": {{"DB_PASSWORD": "{}"}}}}',
        "env = {{ API_KEY = '{}' }}",
        "Authorization: Bearer {}",
    ],
)
def test_a_plain_password_is_sure_only_in_settings(template):
    text = template.format(password := "Winter" + "7garden")
    assert (sure(text), sure(text, is_settings=True)) == ([], [("Credential", password)])
    assert [found.is_sure for found in find_possible_secrets(text)] == [False]


@pytest.mark.parametrize(
    "value",
    [
        *["${TOKEN}", "$TOKEN", "${input:key}", "{env:KEY}", "%KEY%", "Bearer ${KEY}", "<key>"],
        *["YOUR_KEY", "GH_TOKEN", "changeme", "", "true", "op://vault/item", "/run/secrets/db1"],
        *["Ask the team for it", "abc123", "process.env.KEY", "os.environ/OPENAI_API_KEY"],
    ],
)
def test_a_setting_that_holds_no_secret(value):
    assert not is_secret_setting("API_KEY", value)


def test_a_setting_is_secret_by_its_name():
    names = ["X-Api-Key", "GITHUB_PAT", "REGION", "bearer_token_env_var", "STRIPE_PUBLIC_KEY"]
    assert [name for name in names if is_secret_setting(name, noise(12))] == names[:2]


def test_only_the_given_secrets_are_masked():
    text = f"password: plain, key {vendor_keys()['GitHub Token']}"
    assert mask(text, find_secrets(text)) == "password: plain, key [masked]"


def test_ordinary_text_does_not_load_the_library():
    script = (
        "import sys, rules.formats.secrets as s; s.mask('Set the API_KEY to deploy version 2.');"
        "print('detect_secrets' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


@pytest.mark.parametrize(
    "template",
    [
        '["serve", "--api-key", "{}"]',
        '[\r\n\t"--token",\r\n\t"{}"\r\n]',
        "args:\n  - --token\n  - {}\n",
    ],
)
def test_a_key_in_a_list_of_arguments(template):
    key = "q7Zp2Lx9Vb4Nm8" + "Rt1Kd6Wc3Hy5Fs0Gj"
    text = template.format(key)
    assert key not in mask(text, find_secrets(text))
    for harmless in ("${API_KEY}", "--verbose", "your-key-here"):
        assert find_secrets(template.format(harmless), is_settings=True) == []


@pytest.mark.parametrize(
    "template",
    ['["--password",\n  "{}"]', '"mysql -u root -p{} db"', '"curl -u bot:{} https://example.com"'],
)
def test_a_plain_password_on_a_command_line_in_settings(template):
    text = template.format("Tr0ub4" + "dor3x")
    assert mask(text, find_secrets(text, is_settings=True)) == template.format("[masked]")
    assert find_secrets(text) == []
    assert find_secrets(template.format("$DB_PASSWORD"), is_settings=True) == []


def test_ports_are_no_password():
    assert find_secrets('"docker run --name mysql -p3306:3306"', is_settings=True) == []
