"""Runs files through a keyspace: read, decide and store, write, and only then mark delivered."""

import json
from collections.abc import Generator, Iterator

import orjson

from firstseen.delivery import Batch, Origins, Run
from firstseen.documents import Unjudged
from firstseen.keyspace import Keyspace
from firstseen.verdict import Verdict
from firstseen_consumer.credentials import shown
from firstseen_consumer.files import formats
from firstseen_consumer.files.ahead import ahead
from firstseen_consumer.files.form import Piece
from firstseen_consumer.files.header import Columns
from firstseen_consumer.files.output import Output
from firstseen_consumer.files.sink import Sink
from firstseen_consumer.files.source import Source


def columns(seen: Keyspace) -> Columns:
    recipe = seen.recipe
    required = tuple(name for name in recipe.reads if name not in recipe.optional_fields)
    required = required or tuple(recipe.reads)  # something must tell a table's header
    optional = tuple(name for name in (*seen.reads, "id") if name not in required)
    return Columns(required, optional, recipe.vector_field)


def _origins(piece: Piece) -> Origins:
    return Origins([piece.form.source.name] * len(piece.positions), piece.positions)


def _unjudged(piece: Piece) -> list[Verdict] | None:
    """The verdicts of a piece that holds nothing to judge."""
    verdicts = []
    for document, position in zip(piece.documents, piece.positions, strict=True):
        if not isinstance(document, Unjudged):
            return None
        origin = f"{piece.form.source.name}:{position}"
        verdicts.append(Verdict(origin, True, document.reason, judged=False))
    return verdicts


def _lines(verdicts: list[Verdict]) -> bytes:
    rows = [verdict._asdict() for verdict in verdicts]
    for row in rows:
        row["id"] = shown(row["id"])  # A parent or a nearest is a label already.
    try:
        return b"".join([orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE) for row in rows])
    except orjson.JSONEncodeError:  # an id holds half a surrogate pair, which needs an escape
        return "".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows).encode()


def _prepared(
    seen: Keyspace, run: Run, pieces: Iterator[Piece]
) -> Iterator[tuple[Piece, Batch | list[Verdict]]]:
    """Each piece with its fingerprints, or with its verdicts if it needs no keyspace."""
    checked = False
    for piece in pieces:
        # A new keyspace stores no recipe until a document has borne out the fields.
        if not (checked and piece.records) and (verdicts := _unjudged(piece)) is not None:
            yield piece, verdicts
            continue
        if not checked:
            seen.check_fields(piece.documents)
            checked = True
        yield piece, run.prepare(piece.documents, _origins(piece))


def run_files(
    seen: Keyspace, sources: list[Source], format: str | None, output: Output, log: Sink | None
) -> Generator[list[Verdict], None, None]:
    """Gives each piece's verdicts once it is written. `log` receives them as JSON lines."""
    stored = None
    pieces = output.checked(formats.read(sources, format, columns(seen)))
    with seen.run() as run:
        for piece, ready in ahead(_prepared(seen, run, pieces)):
            if isinstance(ready, list):
                verdicts = ready
            else:
                if stored and stored.source_ids != ready.source_ids:
                    run.caught_up(stored.source_ids)  # or the last file would hold the sweep back
                stored, verdicts = ready, run.add(ready)
            output.write(piece, [verdict.novel for verdict in verdicts])
            if log:
                log.write(_lines(verdicts))
                log.settle()
            if output.sink.settle() and stored:
                run.delivered(stored)
            yield verdicts
    if log:
        log.write(b"")  # an input without records leaves no verdicts of an earlier run
