"""The `pages` preset's first step: from a captured page to the text that says what it is."""

import hashlib
import re
from importlib.metadata import version

from resiliparse.extract.html2text import extract_plain_text
from resiliparse.parse.html import ElementNode, HTMLTree

MAX_CHARACTERS = 5_000_000
MAX_TAGS = 50_000
MAX_ATTRIBUTES = 500
MAX_DEPTH = 256
# Bytes of main text below which it may be a stand-in ("Loading…") that many pages share.
ENOUGH_TEXT = 400
ENOUGH_IN_AN_ARTICLE = 120

_LINES = r"(?>[\w-]++:.*+\n(?>[ \t]++\S.*+\n)*+)*+\r?\n"
_KNOWN = (
    r"(?>(?:date|server|etag|expires|last-modified|cache-control|set-cookie|age|vary|connection"
    r"|transfer-encoding|(?:content|x)-[\w-]++):.*+\n)"
)
# Without a status line, only headers that cannot be content go: a mail's Subject stays.
_HEADERS = re.compile(
    rf"[\s\ufeff]*+(?:(?>(?:HTTP/[\d.]++ \d{{3}}|WARC/1).*+\n{_LINES})++"
    rf"|(?={_KNOWN}{{0,50}}content-type:){_KNOWN}++\r?\n)",
    re.IGNORECASE,
)
_OPENS_WITH_TAG = re.compile(r"[\s\ufeff]*+<[!?a-z]", re.IGNORECASE)
_HTML_TAG = re.compile(r"<(?:!doctype html|html|body|div|p|article|main|h1|table)[\s>]", re.I)

_ATTRIBUTE = r"""[\s/]*+[^\s/>][^\s/>=]*+(?>\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_FEW_ATTRIBUTES = re.compile(
    rf"(?>[^<]++|<(?![a-zA-Z])|<[^\s/>]++(?>{_ATTRIBUTE}){{0,{MAX_ATTRIBUTES}}}+[\s/]*+(?:>|\Z))*+"
)
# The HTML standard has a parser revisit or reopen these, at quadratic cost. As spans they are
# linear and hold the same text.
_COSTLY = re.compile(
    r"<(/?)(?:b|big|code|em|font|i|nobr|option|s|small|strike|strong|tt|u)(?=[\s/>])", re.IGNORECASE
)
_MUST_CLOSE = (b"div", b"span", b"body", b"html")
_TOO_DEEP = ">".join("*" * (MAX_DEPTH + 1))
_MAIN = "main,[role=main]"
_FIGURE = re.compile(r"\d+(?:[.,]\d+)*")
_LETTERS = str.maketrans("0123456789", "ghijklmnop")


def parser() -> str:
    """The outside parser that shapes a page's text, for the keyspace to record."""
    return f"resiliparse {version('resiliparse')}"


def parts(capture: str) -> tuple[str, str]:
    """A captured page's headline and main text. Plain text has no headline.

    HTML with too little main text to tell it from other pages, or past a limit, is reduced to one
    word that only the same markup gives.
    """
    if headers := _HEADERS.match(capture):
        capture = capture[headers.end() :]
    if not (_OPENS_WITH_TAG.match(capture) and _HTML_TAG.search(capture)):
        return "", capture
    tree = _parse(capture)
    if tree and tree.body and not tree.body.query_selector(_TOO_DEEP):
        title, heading = tree.title or "", tree.body.query_selector("h1")
        shown = (heading.text or "").strip() if heading else ""
        headline = title if shown in title else f"{shown}\n{title}"
        if article := heading.closest("article") if heading else None:
            text, rest = _headed_article(tree, tree.body, article)
        else:
            text, rest = _main_text(tree, tree.body), ""
        if text and rest:
            return "", _word(repr((headline, text, _FIGURE.sub("0", rest))))
        if text:
            return headline, text
    return "", _word(capture.strip())


def _word(text: str) -> str:
    """One word, without digits to fold, that no other text gives."""
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest().translate(_LETTERS)


def _parse(html: str) -> HTMLTree | None:
    """None past a limit. Parsing and extraction are quadratic in depth and in attributes."""
    if len(html) > MAX_CHARACTERS or html.count("<") > MAX_TAGS:
        return None
    if not _FEW_ATTRIBUTES.fullmatch(html):
        return None
    markup = _COSTLY.sub(r"<\1span", html).encode(errors="replace")
    lower = markup.lower()
    # Counting only spares the parser the plainly hopeless; the tree has the last word on depth.
    if any(lower.count(b"<" + n) - lower.count(b"</" + n) > 8 * MAX_DEPTH for n in _MUST_CLOSE):
        return None
    return HTMLTree.parse_from_bytes(markup)


def _headed_article(tree: HTMLTree, body: ElementNode, article: ElementNode) -> tuple[str, str]:
    """Its text, and the text around it if that may be the page's own.

    The article may be a promotion, a standfirst or the question that opens every page of a thread.
    """
    if (main := article.closest(_MAIN)) and main.tag not in ("article", "body", "html"):
        body.replace_children(main)
    article.remove()
    rest, rival = _extract(tree), body.query_selector("article h1")
    body.replace_children(article)
    text = _extract(tree)
    if len(text.encode()) < ENOUGH_IN_AN_ARTICLE:
        return "", ""
    return text, rest if rival or 2 * len(rest) > len(text) else ""


def _main_text(tree: HTMLTree, body: ElementNode) -> str:
    """Empty when what was found may be the site's rather than the page's."""
    # The extractor keeps notices and teasers, which can outweigh a short article, so it is given
    # only what the page marks as its content.
    if main := _only(body, _MAIN):
        body.replace_children(main)
    text = _extract(tree)
    if article := _only(body, "article"):
        # This is either the content or a teaser. Unless it is most of the text, there's no telling.
        body.replace_children(article)
        if 2 * len(_extract(tree)) < len(text):
            return ""
    return text if len(text.encode()) >= (ENOUGH_IN_AN_ARTICLE if article else ENOUGH_TEXT) else ""


def _only(body: ElementNode, selector: str) -> ElementNode | None:
    found = body.query_selector_all(selector)
    return found[0] if len(found) == 1 else None


def _extract(tree: HTMLTree) -> str:
    return extract_plain_text(tree, main_content=True, list_bullets=False, alt_texts=False)
