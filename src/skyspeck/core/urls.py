"""Recognising URLs, and keeping their secrets out of messages and results."""

import re
from pathlib import Path

# One slash will do, as `Path` leaves only one of the two. A scheme of one letter is a Windows drive.
_SCHEME = r"(?P<scheme>[a-z][a-z0-9+.-]{1,31}):/+"
_URL = re.compile(_SCHEME + r"(?P<rest>.*)", re.IGNORECASE | re.DOTALL)
# A password may hold spaces, so a URL in a text runs at least to the last "@".
_URL_IN_TEXT = re.compile(_SCHEME + r"(?:.*@)?\S*?(?=[,:;.)'\"]*(?:\s|\Z))", re.IGNORECASE | re.DOTALL)


def stream_url(source: str | Path) -> str | None:
    """The URL that `source` is, if it is one."""
    url = _URL.fullmatch(str(source))
    return url and f"{url['scheme'].lower()}://{url['rest']}"


def public_name(source: str | Path) -> str:
    """`source` without anything that could be a secret: the login, the query, an RTMP stream's key."""
    url = stream_url(source)
    if url is None:
        return str(source)
    scheme, rest = url.split("://", 1)
    # People paste passwords unescaped, so the login runs to the last "@", whatever it holds.
    login, _, place = rest.rpartition("@")
    if re.search(r"[/?].*=", login, re.DOTALL):  # that "@" may lie inside a query's secret instead
        return f"{scheme}://stream"
    host, *steps = re.split(r"[?#;]", place)[0].split("/")
    if scheme.startswith("rtmp"):
        steps = steps[:1]
    # Some cameras take `/user=admin&password=...` as their path.
    plain = next((position for position, step in enumerate(steps) if "=" in step), len(steps))
    return "/".join([f"{scheme}://{host}", *steps[:plain]])


def redacted(text: str) -> str:
    """`text` with each URL in it under its public name."""

    def public(url: re.Match[str]) -> str:
        name = public_name(url[0])
        return url[0] if name == stream_url(url[0]) else name

    return _URL_IN_TEXT.sub(public, text)
