"""The same documents, saved as people save them, give the same verdicts and leave as they came."""

import csv
import gzip
import io
import json
import random

import pytest

import texts
from command import FIELDS, jsonl, run
from firstseen_consumer.files import form, source

BOM = b"\xef\xbb\xbf"


def story(id, number, extra=""):
    document = texts.document(number)
    return {"id": id, "title": document["title"], "body": document["body"] + extra}


AWKWARD = '\nShe said "café; no, \\ [tea]"\n\n{\ttwice}'
DOCUMENTS = [story("a", 1, AWKWARD), story("b", 2), story("c", 1, AWKWARD), story("d", 3)]
NOVEL = [document for document in DOCUMENTS if document["id"] != "c"]


def table(documents, header=("id", "title", "body"), **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows([header, *(d.values() for d in documents)])
    return text.getvalue().encode()


def array(documents, **style):
    return json.dumps(documents, **style).encode() + b"\n"


@pytest.fixture
def filtered(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def filter_file(name, data, *args, fields=FIELDS, code=0):
        (tmp_path / name).write_bytes(data)
        return run("filter", name, "--db", ":memory:", "--verdicts", "v", *fields, *args, code=code)

    return filter_file


def verdicts(*keys):
    with open("v") as lines:
        return [tuple(verdict[key] for key in keys) for verdict in map(json.loads, lines)]


SAVED = {
    "plain.jsonl": jsonl,
    "unnamed": jsonl,
    "lines.json": jsonl,
    "marked.jsonl": lambda d: BOM + jsonl(d),
    "windows.jsonl": lambda d: jsonl(d).replace(b"\n", b"\r\n"),
    "compact.json": lambda d: array(d, separators=(",", ":")),
    "indented.json": lambda d: array(d, indent=2),
    "array.jsonl": lambda d: BOM + array(d),
    "plain.csv": table,
    "table.txt": table,
    "unix.csv": lambda d: table(d, lineterminator="\n"),
    "mac.csv": lambda d: table(d, lineterminator="\r", quoting=csv.QUOTE_ALL),
    "marked.CSV": lambda d: BOM + table(d, quoting=csv.QUOTE_ALL),
    "semicolons.csv": lambda d: table(d, delimiter=";"),
    "hinted.csv": lambda d: b"sep=;\r\n" + table(d, delimiter=";"),
    "bars.csv": lambda d: table(d, delimiter="|"),
    "tabs.tsv": lambda d: table(d, delimiter="\t"),
    "tabs.csv": lambda d: table(d, delimiter="\t"),
    "titled.csv": lambda d: b"Title,,\r\nExported on Monday; draft\r\n\r\n" + table(d),
    "capitals.csv": lambda d: table(d, header=("ID", " Title ", "BODY")),
}


@pytest.mark.parametrize("name", SAVED)
@pytest.mark.parametrize("zipped", [False, True])
def test_the_form_changes_no_verdict_and_is_kept(filtered, name, zipped):
    data = SAVED[name](DOCUMENTS)
    if zipped:
        members = gzip.compress(data[:100]) + gzip.compress(data[100:])
        result = filtered(name + ".gz", members)
    else:
        result = filtered(name, data)
    assert result.out == SAVED[name](NOVEL)
    assert verdicts("id", "parent") == [("a", None), ("b", None), ("c", "a"), ("d", None)]


@pytest.mark.parametrize("name", SAVED)
def test_where_reads_end_changes_nothing(filtered, name, monkeypatch):
    for size in (1, random.Random(name).randrange(5, 300)):
        monkeypatch.setattr(source, "CHUNK_BYTES", size)
        short = [d | {"body": d["body"][-50:]} for d in DOCUMENTS]
        result = filtered(name, SAVED[name](short))
        assert result.out == SAVED[name]([d for d in short if d["id"] != "c"])


@pytest.mark.parametrize("name", ["plain.jsonl", "indented.json", "plain.csv", "mac.csv"])
@pytest.mark.parametrize("size", [47, 333])
def test_records_too_large_to_hold_pass_whole(filtered, name, size, monkeypatch):
    monkeypatch.setattr(source, "CHUNK_BYTES", size)
    monkeypatch.setattr(form, "MAX_RECORD_BYTES", 200)
    small = {"id": "s", "title": "t", "body": "b"}
    large = story("l", 1, AWKWARD * 10)
    documents = [small, large, large, large, small | {"id": "copy"}, large]
    assert filtered(name, SAVED[name](documents)).out == SAVED[name](documents[:4] + documents[5:])
    assert [rule for (rule,) in verdicts("rule")] == [
        *(None, "too-large", "too-large", "too-large", "exact", "too-large")
    ]


@pytest.mark.parametrize(("name", "ending"), [("plain.jsonl", b"\n"), ("plain.csv", b"\r\n")])
def test_blank_lines_are_no_records_and_the_last_line_is_ended(filtered, name, ending):
    lines = SAVED[name](DOCUMENTS).replace(b"\nd,", b"\n,,\r\n\r\nd,").replace(b"}\n{", b"}\n \n{")
    assert filtered(name, lines.removesuffix(ending)).out == SAVED[name](NOVEL)
    assert len(verdicts("id")) == 4


def test_array_elements_end_where_json_ends_them(filtered, monkeypatch):
    rng = random.Random(3)

    def value(depth):
        text = "".join(rng.choices('"\\[]{},a', k=rng.randrange(6)))
        inner = [value(depth - 1) for _ in range(rng.randrange(3))] if depth else []
        return rng.choice([text, inner, {text: inner}])

    monkeypatch.setattr(source, "CHUNK_BYTES", 61)
    documents = [{"id": f"{n}", "title": f"{n}", "body": value(3)} for n in range(100)]
    assert filtered("x.json", array(documents * 2), "--preset", "exact").out == array(documents)


def test_text_lines(filtered):
    result = filtered("app.log", b"[INFO] up\n\n[INFO]  up\r\n\xff\n\n{down}", fields=[])
    assert result.out == b"[INFO] up\n\n\xff\n\n{down}\n"
    assert verdicts("id", "parent")[2] == ("app.log:3", "app.log:1")
    assert "app.log:4 is not UTF-8 (--encoding" in result.err


def test_an_origin_is_the_line_on_which_its_record_starts(filtered):
    filtered("x.csv", b'Notes\n\ntext,n\n"one\ntwo",1\n\none two,2\n', fields=["--field", "text"])
    assert verdicts("id", "parent") == [("x.csv:4", None), ("x.csv:7", "x.csv:4")]


def test_a_title_that_is_also_a_column_name(filtered):
    result = filtered(
        "x.csv", b"Text\nid,text\n1,same\n2,same\n3,other\n", fields=["--field", "text"]
    )
    assert result.out == b"Text\nid,text\n1,same\n3,other\n"


def test_one_column_keeps_its_commas(filtered):
    result = filtered("x.csv", b"text\nred, one\nred, two\nred, one\n", fields=["--field", "text"])
    assert result.out == b"text\nred, one\nred, two\n"


def test_tsv_without_quoting(filtered):
    rows = [b"title\tbody\n", b'"Yes" he said\tx\n', b'"open\ty\n', b"plain\tz\n"]
    assert filtered("x.tsv", b"".join([*rows, *rows[1:]])).out == b"".join(rows)


def test_damaged_rows_pass_unjudged(filtered):
    rows = b'title,body\na,b\na,b,spilled\na,"b"c\nd,e\na,"b\nf,g\n'
    result = filtered("x.csv", rows)
    assert result.out == rows
    assert "3 unreadable" in result.err


def test_a_very_long_field(filtered):
    documents = [story(id, 1, " and on" * 500_000) for id in "ab"]
    assert filtered("x.csv", table(documents)).out == table(documents[:1])


@pytest.mark.parametrize("name", ["plain.jsonl", "plain.csv", "indented.json"])
def test_several_files_make_one_output(filtered, tmp_path, name):
    (tmp_path / f"more-{name}").write_bytes(BOM + SAVED[name](DOCUMENTS[2:]).rstrip())
    (tmp_path / "empty").touch()
    result = filtered(name, SAVED[name](DOCUMENTS[:2]), "empty", f"more-{name}")
    assert result.out == SAVED[name](NOVEL)


def test_files_of_different_forms_are_refused(filtered, tmp_path):
    (tmp_path / "b.csv").write_bytes(table(DOCUMENTS, header=("id", "body", "title")))
    assert "cannot share one output" in filtered("a.csv", table(DOCUMENTS), "b.csv", code=2).err


@pytest.mark.parametrize(
    ("option", "codec", "mark"),
    [("cp1252", "cp1252", ""), ("utf-16", "utf-16-le", "\ufeff"), ("UTF16", "utf-16-be", "\ufeff")],
)
def test_another_encoding_is_named_and_then_kept(filtered, option, codec, mark):
    saved, novel = ((mark + table(d).decode()).encode(codec) for d in (DOCUMENTS, NOVEL))
    assert "--encoding" in filtered("x.csv", saved, code=2).err
    assert filtered("x.csv", saved, "--encoding", option).out == novel


@pytest.mark.parametrize(
    ("name", "data", "args", "cause"),
    [
        ("x.jsonl", table(DOCUMENTS), [], "--format csv"),
        ("x.csv", jsonl(DOCUMENTS), [], "--format json"),
        ("x", array(DOCUMENTS), ["--format", "jsonl"], "--format json"),
        ("x.json", array(DOCUMENTS[0], indent=1), [], "several lines"),
        ("x.json", array(DOCUMENTS) * 2, [], "after its array"),
        ("x.txt", b"some\nprose\n", [], "--format"),
        ("feed", b'<?xml version="1.0"?>\n<a>\n<b>\n</b>\n<b>\n</b>\n</a>\n', [], "is XML"),
        ("page", b"<!DOCTYPE html>\n<p>\n<p>\n", [], "--format text"),
        ("x.csv", b"title,body\na,b\nid,title,body\n1,c,d\n", [], "line 3, is a second header"),
        ("x.xlsx", b"PK\x03\x04 and so on", [], "spreadsheet"),
        ("x.gz", gzip.compress(b"")[:12], [], "ends too soon"),
        ("x.gz", b"\x1f\x8b is not enough", [], "damaged gzip"),
        ("x.csv", b"title,body,Body,body\n", [], "2 columns are named 'body'"),
        ("x.csv", b"Report\nid;title;text\n1;a;b\n", [], "no column 'body'. Its header seems"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_another_format_gets_its_cause(filtered, name, data, args, cause):
    result = filtered(name, data, *args, code=2)
    assert cause in result.err
    assert result.out == b""


def test_an_array_cut_short_gives_its_whole_elements_and_fails(filtered):
    result = filtered("x.json", array(DOCUMENTS)[:-20], code=2)
    assert json.loads(result.out) == DOCUMENTS[:2]
    assert "element 4" in result.err


@pytest.mark.parametrize(("name", "data"), [("x.json", b"[]\n"), ("x.csv", b"title,body\n")])
def test_a_file_without_records_keeps_its_form(filtered, name, data):
    assert filtered(name, data).out == data


def test_vectors_in_a_table(filtered):
    rows = b'title,body,v\na,b,"[1, 0]"\nc,d,"[1, 0.001]"\ne,f,\n'
    filtered("x.csv", rows, "--vector-field", "v", "--vector-model", "m", "--vector-drop")
    assert verdicts("novel") == [(True,), (False,), (True,)]


@pytest.mark.parametrize("label", [b"Title,Sales in May\n", b"Title,Sales in May,\n,,\n"])
def test_a_labelled_title_is_not_the_header(filtered, label):
    kept = label + b"shop,title,body\n1,a,x\n1,b,title\n"
    assert filtered("x.csv", kept + b"2,a,z\n", fields=["--field", "title"]).out == kept


def test_a_table_whose_only_field_is_optional(filtered):
    fields = ["--field", "title", "--optional-field", "title"]
    assert filtered("x.csv", b"id,title\n1,a\n2,a\n", fields=fields).out == b"id,title\n1,a\n"


def test_an_array_need_not_start_with_an_object(filtered):
    assert json.loads(filtered("x.json", array([None, *DOCUMENTS])).out) == [None, *NOVEL]
    pairs = [[1, 2], [1, 3]]
    assert json.loads(filtered("x", array(pairs, indent=1), fields=[]).out) == pairs


def test_gzip_may_be_padded(filtered):
    assert filtered("x.gz", gzip.compress(jsonl(DOCUMENTS)) + bytes(512)).out == jsonl(NOVEL)


def test_a_sentence_that_holds_the_name_of_the_only_column_is_no_header(filtered):
    rows = b"text\nhello, there\nplain, text, please\nyes, thanks\nno, thanks\n"
    assert filtered("x.csv", rows, fields=["--field", "text"]).out == rows
    assert len(verdicts("id")) == 4


def test_an_unnamed_index_column(filtered):
    kept = b",title\n0,a\n1,title\n"
    assert filtered("x.csv", kept + b"2,a\n", fields=["--field", "title"]).out == kept
