"""Plain or JSON log lines on stderr, cleared of credentials."""

import logging
import re
import sys
import time

import orjson

_CREDENTIALS = re.compile(
    r"""(?<=://)[^\s/:]*:\S*(?=@)
      | (?:(?<=password=)|(?<=secret=)|(?<=token=)) (?:'[^']*'|[^\s&]+)""",
    re.IGNORECASE | re.VERBOSE,
)
_secrets: set[str] = set()


def hide(secret: str | None) -> None:
    """Keep a secret out of every later line, whichever library quotes it."""
    if secret:
        _secrets.add(secret)


def redact(text: str) -> str:
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, "***")
    text = _CREDENTIALS.sub("***", text)
    if "=" not in text:
        return text
    from firstseen.urls import mask_parameters  # Most runs never need the URL parser.

    return mask_parameters(text)


class _Plain(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        level = f"{record.levelname.lower()}: " if record.levelno != logging.INFO else ""
        return f"firstseen: {level}{redact(super().format(record))}"


class _Json(logging.Formatter):
    """One object a line. A call adds members with `extra={"data": {...}}`."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(record.created)),
            "level": record.levelname.lower(),
            "message": redact(super().format(record)).encode(errors="replace").decode(),
            **getattr(record, "data", {}),
        }
        return orjson.dumps(line, default=str).decode()


def configure(form: str = "plain", level: str = "info") -> None:
    """Our loggers speak at `level`; other libraries' only warn, unless `level` is debug."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Json() if form == "json" else _Plain())
    ours = logging.getLevelNamesMapping()[level.upper()]
    theirs = logging.INFO if ours == logging.DEBUG else max(ours, logging.WARNING)
    logging.basicConfig(handlers=[handler], level=theirs, force=True)
    logging.captureWarnings(True)
    for package in ("firstseen", "firstseen_consumer"):
        logging.getLogger(package).setLevel(ours)
