"""A source's name without its secrets, for messages, screens, the log and stored cases."""

import re

_URL = re.compile(r"(?P<scheme>.*?://)(?P<rest>.*)", re.DOTALL)
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?![A-Za-z]:[\\/])[^@]*:.*@", re.DOTALL)  # But not a Windows path.
_SECRET_IN_PATH = re.compile(r"((?:pass|pwd|token|key|secret|auth|sig|session)[a-z_]*)=.*", re.IGNORECASE | re.DOTALL)
# After these come a path's parameters, a fragment, or the options of an RTMP address.
_AFTER_PATH = re.compile(r"[;#]|\s\w+=")
_URL_IN_TEXT = re.compile(r"[A-Za-z][\w+]*://\S*[^\s:,.)'\"]")


def redact(source: str) -> str:
    """Remove the user, password, parameters and query from a URL. Device names and paths come back unchanged."""
    if not (url := _URL.fullmatch(source)):
        return _without_secrets(source) if _LOGIN_WITHOUT_SCHEME.match(source) else source
    address = _without_secrets(url["rest"])
    if url["scheme"].lower().startswith("rtmp"):  # What follows the application's name is the stream key.
        address = re.sub(r"^([^/]*/[^/]*/).+", r"\1...", address)
    return url["scheme"] + address


def redact_text(text: str) -> str:
    """Redact every URL in a message that others wrote."""
    return _URL_IN_TEXT.sub(lambda url: redact(url[0]), text)


def _without_secrets(address: str) -> str:
    # Not `urlsplit`: people type passwords unescaped, and it would end one at its first "/", "?" or "#".
    before_query, _, query = address.partition("?")
    login, _, host_and_path = before_query.rpartition("@")
    # The "@" may end a password or lie inside a token, and then neither side of it is safe to show.
    is_in_query = "@" in query and ":" in before_query
    is_in_path = "/" in login and "=" in login
    if is_in_query or is_in_path:
        return "..."
    return _SECRET_IN_PATH.sub(r"\1=...", _AFTER_PATH.split(host_and_path)[0])
