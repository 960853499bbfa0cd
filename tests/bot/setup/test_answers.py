"""The form's answers and the addresses that follow. These are strings only: nothing is sent."""

import pytest

from bot.setup.flow import BadAnswers, read_answers

PUBLIC = {"public_url": "https://reaudit.example.com"}
MISTYPED = (
    *("", "a b", "u:p@a.example", "https:/host", "https//host", "https://https://host"),
    *("https://a.example,com", "https:a.example", "http://https//a.example", "htps://a.example"),
    *("https;//a.example", "https://.example", "https://a..example", "https://-a.example"),
    *("https://a.example:", "https://203.0.113", "https://a.example/https://a.example"),
)
OUT_OF_REACH = ("localhost:3000", "http://[::1]", "10.0.0.5", "buildbox", "laptop.local")


@pytest.mark.parametrize(
    ("server", "api_url", "web_url"),
    [
        (None, "https://api.github.com", "https://github.com"),
        ("github.com", "https://api.github.com", "https://github.com"),
        ("Git.Example.com/acme/", "https://git.example.com/api/v3", "https://git.example.com"),
        ("api.example.com", "https://api.example.com/api/v3", "https://api.example.com"),
        ("https://acme.ghe.com", "https://api.acme.ghe.com", "https://acme.ghe.com"),
    ],
)
def test_each_github_has_its_addresses(server, api_url, web_url):
    typed = PUBLIC | ({"github": "enterprise", "server": server} if server else {})
    own = read_answers(typed, None, None)
    assert (own.api_url, own.apps_page) == (api_url, f"{web_url}/settings/apps")
    theirs = read_answers(typed | {"owner": "organization", "organization": "@acme"}, None, None)
    assert theirs.apps_page == f"{web_url}/organizations/acme/settings/apps"


@pytest.mark.parametrize(
    "typed", ["a.example", " https://a.example/ ", "a.example/webhook/", "a.example/setup"]
)
def test_the_public_url_is_taken_as_people_type_it(typed):
    answers = read_answers({"public_url": typed}, None, None)
    assert answers.webhook_url == "https://a.example/webhook"


@pytest.mark.parametrize(
    ("typed", "field"),
    [
        ({"owner": "organization"}, "organization"),
        ({"owner": "organization", "organization": "a/../b"}, "organization"),
        ({"owner": "user", "organization": "acme"}, "organization"),
        ({"github": "enterprise"}, "server"),
        ({"github": "enterprise", "server": "javascript://x"}, "server"),
        ({"github": "github.com", "server": "git.example.com"}, "server"),
        *(({"github": "enterprise", "server": url}, "server") for url in MISTYPED),
        ({"name": "n" * 35}, "name"),
        *(
            ({"public_url": url}, "public_url")
            for url in (*MISTYPED, *OUT_OF_REACH, "https://github.com/acme")
        ),
    ],
)
def test_a_bad_answer_is_put_to_its_field(typed, field):
    with pytest.raises(BadAnswers) as raised:
        read_answers(PUBLIC | typed, None, None)
    assert list(raised.value.faults) == [field]


@pytest.mark.parametrize(
    "url",
    ["https://a-1.b_c.example:8443/ci/reaudit", "https://bücher.example", "https://a.example."],
)
def test_an_unusual_address_is_no_slip(url):
    assert read_answers({"public_url": url}, None, None).public_url == url


def test_an_enterprise_server_may_deliver_inside_its_network():
    answers = read_answers({"public_url": "10.0.0.5"}, "https://git.example.com/api/v3", None)
    assert answers.webhook_url == "https://10.0.0.5/webhook"


def test_a_chosen_name_fits_githubs_limit():
    typed = PUBLIC | {"owner": "organization", "organization": "o" * 39}
    assert read_answers(typed, None, None).name == "reaudit-" + "o" * 26
