"""URL identity: which spellings of an address name the same page."""

import re
import string
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import unquote

import ada_url

MAX_LENGTH = 65_536

# Only names that never select content: `ref`, `source` and `cid` do on some sites.
TRACKING = (
    *("utm_*", "mtm_*", "pk_campaign", "pk_kwd", "_ga", "_gl", "srsltid"),
    *("gclid", "gclsrc", "gad_source", "gad_campaignid", "dclid", "gbraid", "wbraid"),
    *("fbclid", "igshid", "igsh", "msclkid", "twclid", "ttclid", "yclid", "li_fat_id"),
    *("mc_cid", "mc_eid", "mkt_tok", "_hsenc", "_hsmi", "__hstc", "__hssc", "__hsfp"),
)

# A name wrongly listed lets a repeat pass, and one wrongly left out leaks. Still, `key`, `code`,
# `sid` and `page_token` select content on too many sites to be listed.
_SECRET_PARAMETER = re.compile(
    r"([?&#;](?:(?:(?:access|api|auth|id|oauth|private|refresh|security|session)[_-]?)?token"
    r"|(?:access|api|auth|secret)[_-]?key|(?:(?:api|app|client)[_-]?)?secret"
    r"|passw(?:or)?d|pwd|jwt|sig|signature|jsessionid|phpsessid"
    r"|x-(?:amz|goog)-(?:signature|security-token))=)[^&#][^&#\s]*+",
    re.IGNORECASE,
)
# Wider than the parser, since a password is no less secret in a URL that does not parse.
_USERINFO = re.compile(
    r"(?:[/\\]{2}|(?<!\S)(?:https?|ftp|wss?):)[^/\\?#\s@]*+@"
    r"|//[\w.%-]++:(?!\d*+[/?#])[^\s@]{1,256}+@",  # a password with a bare / or #
    re.IGNORECASE,
)
# Without a scheme. Within a text, only a path tells it from prose such as `to:ana@example.org`.
_BARE_USERINFO = re.compile(
    r"(?:\A\s*+|\s(?=[^\s/]*+/))(?!mailto:)[^/\\\s:@]++:[^/\\\s@]++@", re.IGNORECASE
)
# An address as people type it, without a scheme. `index.html` is a relative link, not a host.
_BARE_HOST = re.compile(
    r"(?://)?(?>[\w-]++\.)++(?!(?:s?html?|php|aspx?|jsp|cgi|pdf|txt|xml|json|jpe?g|png|gif)\b)"
    r"[^\W\d_][\w-]++(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_WEB = re.compile(r"https?://(?:www\.(?=[^/.]+\.[^/]))?([^/]+)([^?#]*)\??([^#]*)#?(.*)")
# Most URLs hold nothing that the parser would rewrite or refuse, and matching this costs a third
# of calling it: a lower-case name that is neither punycode nor a number, no port, no dot segment.
_PLAIN = re.compile(
    r"https?://(?>www\.(?=[^/?#.]++\.))?+((?>(?!xn--)[a-z0-9-]++\.)++[a-z]++)"
    r"((?>/(?!\.)[\w.~+,=:-]*+)*+)(?>\?([\w.~+,=:/&-]*+))?+",
    re.ASCII,
)
_ESCAPE = re.compile(r"%[0-9a-fA-F]{2}")
_UNRESERVED = frozenset(string.ascii_letters + string.digits + "-._~")


def parser() -> str:
    """The outside parser that shapes canonical URLs, for the keyspace to record."""
    return f"ada {ada_url.get_version()}"  # type: ignore[no-untyped-call]


def canonical_url(url: str, *, strict: bool = False, tracking: Iterable[str] = ()) -> str | None:
    """The form that all spellings of `url` share; None if it is unreadable or has credentials.

    `tracking` names further parameters to ignore; a final `*` makes a name a prefix.
    """
    found = identify(url, strict, tracking_names(tracking))
    return None if isinstance(found, str) else found[0]


def tracking_names(tracking: Iterable[str]) -> tuple[str, ...]:
    """A lone name is one name, not a list of letters."""
    return (tracking,) if isinstance(tracking, str) else tuple(tracking)


def identify(url: str, strict: bool, tracking: tuple[str, ...]) -> tuple[str, str] | str:
    """The canonical URL and its host, or why there is none: "credentials" or "bad-url"."""
    if not isinstance(url, str) or len(url) > MAX_LENGTH:
        return "bad-url"
    if not strict and (plain := _PLAIN.fullmatch(url)):
        host, path, query = plain.groups()
        if not query:
            return host + path.removesuffix("/"), host
        if not _SECRET_PARAMETER.search("?" + query):
            return _join(host, path, query, "", tracking), host
    return _parse(url, strict, tracking)


def _parse(url: str, strict: bool, tracking: tuple[str, ...]) -> tuple[str, str] | str:
    whole = url.strip()
    if not whole.startswith(("https://", "http://")) and _BARE_HOST.match(whole):
        whole = ("https:" if whole.startswith("//") else "https://") + whole
    try:
        href = ada_url.normalize_url(whole)
    except ValueError:
        href = ""
    web = _WEB.match(href)
    if not web:
        return _identify_other(url, href)
    host, path, query, fragment = web.groups()
    if "@" in host or ((query or fragment or ";" in path) and holds_credentials(href)):
        return "credentials"
    if strict:
        return href, host
    if "%" in href:
        path, query, fragment = (_ESCAPE.sub(_respell, part) for part in (path, query, fragment))
    return _join(host, path, query, fragment, tracking), host


def _join(host: str, path: str, query: str, fragment: str, tracking: tuple[str, ...]) -> str:
    canonical = host + path.removesuffix("/")
    if query and (kept := _untracked(query, tracking)):
        if len(kept) > 1:
            # Stable and by name alone: the order of one name's values can matter.
            kept.sort(key=lambda parameter: parameter.partition("=")[0])
        canonical += "?" + "&".join(kept)
    if fragment and (route := _route(fragment, tracking)):
        canonical += "#" + route
    return canonical


def holds_credentials(text: str) -> bool:
    """Whether a URL anywhere in `text` has a user name, a password or a secret parameter."""
    # A redirector or a proxy carries another URL escaped in a parameter.
    return _shows_credentials(text) or ("%" in text and _shows_credentials(unquote(text)))


def mask_parameters(text: str) -> str:
    """`text` with `***` for the value of each secret parameter."""
    return _SECRET_PARAMETER.sub(r"\1***", text)


def _shows_credentials(text: str) -> bool:
    if "@" in text and (_USERINFO.search(text) or _BARE_USERINFO.search(text)):
        return True
    return _SECRET_PARAMETER.search(text) is not None


def _identify_other(url: str, href: str) -> tuple[str, str] | str:
    """Other schemes keep the whole URL, as the web's habits may not hold for them."""
    if holds_credentials(url) or holds_credentials(href):
        return "credentials"
    # `about:blank` and `javascript:void(0)` stand in for a link: they identify nothing.
    host = ada_url.URL(href).host if href else ""
    return (href, host) if host else "bad-url"


def _respell(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if character in _UNRESERVED else escape[0].upper()


def _untracked(query: str, tracking: tuple[str, ...]) -> list[str]:
    tracks = _tracker(tracking).match
    return [parameter for parameter in query.split("&") if parameter and not tracks(parameter)]


@lru_cache(maxsize=64)
def _tracker(extra: tuple[str, ...]) -> re.Pattern[str]:
    names = TRACKING + extra
    choices = (re.escape(n[:-1]) + "[^=;]*+" if n.endswith("*") else re.escape(n) for n in names)
    # In `utm_source=x;id=5` and `utm_source=x?id=5` another parameter hides in the value.
    return re.compile(rf"(?:{'|'.join(choices)})(?:=[^;?]*+[^=]*+)?$", re.IGNORECASE)


def _route(fragment: str, tracking: tuple[str, ...]) -> str:
    """What of a fragment may select content: `#/a`, `#!a`, `#inbox/7`, `#page=2`."""
    fragment = fragment.partition(":~:")[0]  # the rest only tells a browser what to highlight
    if fragment.startswith("!") or "/" in fragment:
        return fragment
    return "&".join(_untracked(fragment, tracking)) if "=" in fragment else ""
