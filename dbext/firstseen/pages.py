"""The `pages` preset's first step: from a captured page to the text that says what it is."""

import re
from importlib.metadata import version

from resiliparse.extract.html2text import extract_plain_text

_HEADERS = re.compile(r"(?:HTTP/[\d.]+ \d{3}.*\n(?:[\w-]+:.*\n)*+\r?\n)++")
_MARKUP = re.compile(r"<(?:!doctype|html|head|body|div|p|article)[\s>]", re.IGNORECASE)


def parser() -> str:
    """The outside parser that shapes a page's text, for the keyspace to record."""
    return f"resiliparse {version('resiliparse')}"


def main_text(text: str) -> str:
    if headers := _HEADERS.match(text):
        text = text[headers.end() :]
    return extract_plain_text(text, main_content=True) if _MARKUP.search(text) else text
