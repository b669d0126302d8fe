"""A source's name without its secrets, for messages, screens and stored cases."""

import re

_URL = re.compile(r"(?P<scheme>.*?://)(?P<rest>.*)", re.DOTALL)
_LOGIN_WITHOUT_SCHEME = re.compile(r"(?![A-Za-z]:[\\/])[^@]*:.*@", re.DOTALL)  # But not a Windows path.
_PASSWORD_IN_PATH = re.compile(r"(pass(?:word|wd)?|pwd)=.*", re.IGNORECASE | re.DOTALL)


def redact(source: str) -> str:
    """Remove the user, password and query from a URL. Device names and paths come back unchanged."""
    if url := _URL.fullmatch(source):
        return url["scheme"] + _without_secrets(url["rest"])
    return _without_secrets(source) if _LOGIN_WITHOUT_SCHEME.match(source) else source


def _without_secrets(address: str) -> str:
    # Not `urlsplit`: people type passwords unescaped, and it would end one at its first "/", "?" or "#".
    before_query, _, query = address.partition("?")
    if "@" in query and ":" in before_query:
        return "..."  # Either a password holds the "?" or the query holds the "@", so neither side is safe.
    return _PASSWORD_IN_PATH.sub(r"\1=...", before_query.rpartition("@")[2])
