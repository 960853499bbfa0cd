"""Values that what stands before them marks as secret: a name, a flag, a header or a URL."""

import re
from collections.abc import Iterator

from rules.formats.patterns import late
from rules.formats.secrets.model import Secret
from rules.formats.secrets.values import is_chosen, is_generated, is_location

_NAME = (
    r"(?:passw(?:or)?d|passphrase|secret|token|credentials?|_pass|_pw|(?:_|\b)(?-i:pwd|Pwd|(?<=_)PWD)|(?-i:_KEY)"
    r"|(?:api|access|private|account|secret|signing|encryption)[_ -]?key)"
)
# A variable is no secret, and neither is what was masked already.
_VALUE = (
    r"""(?!\[masked\]|\\?["']?\$[A-Z_{(])"""
    r"""(?:\\"[^"\n]+\\"|"(?:\\.|[^"\\\n])++"|"[^"\n]+"|'[^'\n]+'|[^\s"',;&]+)"""
)
# Also `**Password:** x`, `'password' => x` and `password := x`.
_ASSIGNED = r"""(?:\\?["']|\*\*|`)? {0,3}[:=]{1,3}+>?+(?:\*\*(?= ))?+ {0,3}"""
# What parts a flag from its value: a space, or the gap between two items of a list.
_NEXT_WORD = r"""(?: |["']?,\s{0,80}(?=["'])|["']?\r?\n {0,80}- )(?!["']?-)"""
_USER_OPTION = r"\bcurl\b[^\n|;]{0,200}? (?:-u|--user) ?[\"']?[^\s:]{1,100}:"
_PASSWORD_OPTION = (
    r"\b(?:mysql|mysqldump)\b[^\n|;]{0,200}? -p|\bsshpass -p ?"
    r"|\b(?:docker|podman|az) login\b[^\n|;]{0,200}? -p "
)
# In each, group 1 is the label and the rest is the value.
_LABELLED = [
    late(pattern)
    for pattern in (
        r"(://)[\w-]{20,500}(?=@)",
        r"(?i)(\bauthorization\\?[\"']?: ?\\?[\"']?(?:\w+ )?|\bbearer )(?=[\w.~+/=-]{0,99}[\d=A-Z])"
        r"(?-i:(?![a-z]+\b))[\w.~+/=-]{8,}",
        r"(?i)(\b(?:set-)?cookie: ?)\w+=[^\n\"']+",
        r"(hooks\.slack\.com/services/|discord\.com/api/webhooks/|[?&](?:sig|signature|key)=)[\w/%+-]+",
        rf"(?i)({_NAME}{_ASSIGNED}|--[\w-]{{0,30}}{_NAME}{_NEXT_WORD}){_VALUE}",
        r"(?i)(\b(?:password|passphrase|secret|token|api key) (?:is )?)(?=\S{0,99}\d)[^\s\"']{6,}",
        r"(?i)(\b(?:password|identified by) )(?:'[^'\n]+'|\"[^\"\n]+\")",
        r"(?i)(<(?:password|secret|token)>)[^<\s]+(?=</)",
        rf"((?:SECRET|PASSWORD|TOKEN|API_KEY)_[A-Z_]{{1,30}}=)(?=[^\s/]{{0,99}}[a-z])(?=\S{{0,99}}\d){_VALUE}",
        rf"({_USER_OPTION})[^\s\"']+",
        rf"({_PASSWORD_OPTION})[^\s]+",
    )
]
_LABEL_WORDS = (
    *("key", "token", "pass", "secret", "credential", "pw", "authorization", "bearer", "cookie"),
    *("sig=", "signature=", "@", "slack", "discord", "identified", "curl", "mysql", "login"),
)
_URL_PASSWORD = late(r"://([^\s:/@]{0,200}):(?!\d{1,5}/)([^\s\"']{1,500})(?=@)")
_LOCAL_HOST = late(r"@(?:127\.0\.0\.1|[\w-]+)(?![\w.-])")
_SETTING = late(
    r"""(?<![\w-])["']?([\w-]{2,100}+)["']?[ \t]{0,40}[:=][ \t]{0,40}"""
    r"""(?:"([^"\n]{1,5000})"|'([^'\n]{1,5000})'|((?:Bearer |Basic )?[^\s"'`,#{}\[\]]{1,5000}))"""
)
_PASSWORD_ARGUMENT = late(
    rf"(?:{_USER_OPTION}|{_PASSWORD_OPTION}|--(?:\w{{1,30}}-)?password{_NEXT_WORD})"
    r"""\\?["']?([^\s"'\\;)]{1,200})"""
)
_PORTS = late(r"[\d.:]+")  # as in `docker run --name mysql -p3306:3306`
_SECRET_NAME = late(rf"(?i)(?:{_NAME}|authorization|(?:^|[_-])(?:pat|cookie))$")
# What each such name and its sign end with, or what leads to such an argument, for a quick search.
SETTING_SIGN = (
    r"(?i)(?:(?:pass\w*|pwd?|secret|token|credentials?|key|authorization|pat|cookie)"
    r"""["']?[ \t]*[:=]|-password["',\s]+|(?:mysql|sshpass|login)[^\n]* -p|curl[^\n]* --?u)"""
)
_PUBLIC_NAME = late(
    r"(?i)(?:publi(?:c|shable)|idempotency|page|next|cursor|continuation|cache|site|csrf|anon"
    r"|project|instrumentation|partition|sort|primary|license)[\w-]{0,20}(?:key|token)\W{0,10}$"
)
_SAMPLE_FIELD = late(r'[tT]oken": ?$')  # as in the answers that an API's manual shows
_LONGEST_LABEL = 60
_PUBLIC_VALUE = late(r"0x[0-9a-fA-F]{40}$|pk[_.-]|phc_")  # addresses and publishable keys
_SCHEME = late(r"(?i)(?:bearer|basic|token) +")
_ONE_WORD = late(r"[\w.~+/=:-]{20,}")
_WRAPPING = "\\\"'`.)"


def may_be_labelled(text: str, start: int, end: int) -> bool:
    """Whether a stretch holds a word of some label. It spares most stretches a dozen searches."""
    lowered = text[start:end].lower()
    return any(word in lowered for word in _LABEL_WORDS)


def is_secret_setting(name: str, value: str) -> bool:
    """Whether an environment variable or a header is given a secret, and no reference to one."""
    if not _SECRET_NAME.search(name) or _PUBLIC_NAME.search(name) or _PUBLIC_VALUE.match(value):
        return False
    scheme = _SCHEME.match(value)
    return is_chosen(value[scheme.end() :] if scheme else value)


def settings(text: str, start: int, end: int) -> Iterator[Secret]:
    """The secret values among the pairs and the command lines of a JSON, TOML or YAML text."""
    for pair in _SETTING.finditer(text, start, end):
        first, last = pair.span(pair.lastindex or 0)
        if is_secret_setting(pair[1], text[first:last]):
            scheme = _SCHEME.match(text, first, last)
            yield Secret(scheme.end() if scheme else first, last, "Credential", is_sure=True)
    for argument in _PASSWORD_ARGUMENT.finditer(text, start, end):
        if is_chosen(argument[1]) and not _PORTS.fullmatch(argument[1]):
            yield Secret(*argument.span(1), "Credential", is_sure=True)


def url_passwords(text: str, start: int, end: int) -> Iterator[Secret]:
    """The passwords in URLs. One for a local or undotted host is sure only if it is random."""
    for url in _URL_PASSWORD.finditer(text, start, end):
        user, password = url.groups()
        is_real = is_generated if _LOCAL_HOST.match(text, url.end()) else is_chosen
        is_sure = password != user and not re.search("[/?]", password) and is_real(password)
        yield Secret(url.start(2), url.end(), "Password in a URL", is_sure)


def labelled(text: str, start: int, end: int) -> Iterator[Secret]:
    """The values that follow a label such as `password:`.

    Prose and sample code are full of these, so only a long random value is sure.
    """
    for pattern in _LABELLED:
        for found in pattern.finditer(text, start, end):
            at, value = found.end(1), text[found.end(1) : found.end()]
            label = text[max(at - _LONGEST_LABEL, 0) : at]
            is_harmless = _PUBLIC_NAME.search(label) or _SAMPLE_FIELD.search(label)
            yield Secret(at, found.end(), "Credential", not is_harmless and _is_a_key(value))


def _is_a_key(value: str) -> bool:
    key = value.strip(_WRAPPING)
    if "..." in value or not _ONE_WORD.fullmatch(key) or not re.search(r"\d", key):
        return False
    return not (_PUBLIC_VALUE.match(key) or is_location(key)) and is_generated(key)
