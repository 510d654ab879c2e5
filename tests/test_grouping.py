import copy
import json
import random
import subprocess
import sys

import pytest

import firstseen
from firstseen.errors import UsageError

TITLE = "Harbour board approves plan to rebuild the eastern breakwater"


def titled(*titles):
    return [{"title": t, "url": f"https://news.example/{n}"} for n, t in enumerate(titles)]


def all_pairs(records, threshold):
    """The rule as documented, for titles of plain words and URLs that differ only in `www.`."""

    def best(members):
        return max(sorted(members), key=lambda at: len(records[at]["title"]))

    by_url, groups = {}, []
    for at, record in enumerate(records):
        by_url.setdefault(record["url"].replace("www.", ""), []).append(at)
    for url, members in by_url.items():
        words = records[best(members)]["title"].split()
        context, words = (url.split("/")[2], [w for w in words if w.isdigit()]), set(words)
        scores = [len(words & w) / len(words | w) if c == context else 0 for c, w, _ in groups]
        if max(scores, default=0) >= threshold:
            groups[scores.index(max(scores))][2].extend(members)
        else:
            groups.append((context, words, members))
    return [(records[best(members)]["url"], len(members) - 1) for _, _, members in groups]


def random_records(rng, count, vocabulary, longest, hosts):
    words = ["".join(rng.choices("bcdgklmpqz", k=7)) for _ in range(vocabulary)] + ["7", "12"]
    titles = []
    for _ in range(count):
        title = rng.choices(words, k=rng.randint(1, longest))
        if titles and rng.random() < 0.5:
            title = [w for w in rng.choice(titles) if rng.random() < 0.9] + title[
                : rng.randrange(3)
            ]
        titles.append(title or words[:1])
    return [
        {
            "title": " ".join(title),
            "url": f"https://{rng.choice(['', 'www.'])}h{rng.randrange(hosts)}.example/"
            f"{rng.randrange(3 * count)}",
        }
        for title in titles
    ]


def outline(records, threshold):
    grouped = firstseen.group(records, threshold)
    return [(result["url"], result["duplicates_removed"]) for result in grouped["results"]]


@pytest.mark.parametrize("threshold", [0.05, 1 / 3, 0.5, 0.6, 0.7, 0.8, 0.9, 1])
def test_equals_comparing_all_pairs(threshold):
    rng = random.Random(threshold)
    for count in (2, 10, 60, 60, 60, 500):
        shape = rng.choice([8, 40, 400]), rng.choice([3, 12, 40]), rng.choice([1, 1, 3])
        records = random_records(rng, count, *shape)
        assert outline(records, threshold) == all_pairs(records, threshold)


@pytest.mark.parametrize("others", [5000, 70_000])
def test_a_large_host_changes_no_group(others):
    """Its size selects deeper keys, and its words reorder the prefixes."""
    letters = str.maketrans("0123456789", "bcdgklmpqz")
    titles = (f"aa{n} bb{n} cc{n}".translate(letters) for n in range(others))
    crowd = [{"title": title, "url": f"https://h0.example/{title[:7]}"} for title in titles]
    records = random_records(random.Random(others), 400, 60, 14, 1)
    assert outline(crowd + records, 0.8)[others:] == all_pairs(records, 0.8)


def test_output_and_untouched_input():
    records = [
        {"title": TITLE, "url": "https://www.news.example/a/?utm_id=1", "source": "north"},
        {"title": "Wall", "url": "http://news.example/a", "description": None, "source": "south"},
        {"title": TITLE, "url": "https://news.example/b", "description": "More", "source": "north"},
        {"title": TITLE, "url": "https://m.news.example/a"},
        "text",
        {"title": " ", "url": "https://news.example/c"},
        {"title": TITLE, "url": 7},
    ]
    before = copy.deepcopy(records)
    grouped = firstseen.group(records)
    assert records == before
    assert grouped["meta"].pop("processing_time_ms") >= 0
    assert grouped == {
        "results": [
            {
                "title": TITLE,
                "url": "https://news.example/b",
                "canonical_url": "news.example/b",
                "description": "More",
                "sources": ["north", "south"],
                "duplicates_removed": 2,
            },
            {
                "title": TITLE,
                "url": "https://m.news.example/a",
                "canonical_url": "m.news.example/a",
                "description": "",
                "sources": [],
                "duplicates_removed": 0,
            },
        ],
        "meta": {
            "total_input": 7,
            "total_parsed": 4,
            "total_output": 2,
            "duplicates_removed": 2,
            "similarity_threshold": 0.8,
        },
        "skipped": [
            {"index": 4, "reason": "not a record with fields"},
            {"index": 5, "reason": "no text in title"},
            {"index": 6, "reason": "no text in url"},
        ],
    }


@pytest.mark.parametrize(
    ("first", "second", "kept"),
    [
        (TITLE, f"{TITLE.upper()}!", 1),
        (TITLE, f"{TITLE} | Gazette", 1),
        ("港务局批准重建东部防波堤的计划", "港务局批准重建东部防波堤的计划书", 1),
        ("\ud800 broken text", "\ud800 broken text", 1),
        (f"{TITLE} in 2031", f"{TITLE} in 2032", 2),
        (TITLE, f"{TITLE} 2", 2),
        (f"{TITLE} at 1.5", f"{TITLE} at -1.5", 2),
        (f"{TITLE} at $40", f"{TITLE} at €40", 2),
        (f"{TITLE}, part two", f"{TITLE}, part three", 2),
        (f"{TITLE}, part II", f"{TITLE}, part III", 2),
        (
            "港务局批准重建东部防波堤的长期发展计划全文第二章",
            "港务局批准重建东部防波堤的长期发展计划全文第三章",
            2,
        ),
        (f"{TITLE} in March", f"{TITLE} in April", 2),
        (f"{TITLE} and will pay", f"{TITLE} and will not pay", 2),
        (f"{TITLE} and can pay", f"{TITLE} and can't pay", 2),
        ("Selwyn 3 Holt 1", "Selwyn 1 Holt 3", 2),
        ("C++ tutorial", "C# tutorial", 2),
        ("…", "…", 2),
        pytest.param("word " * 257, "word " * 257, 2, id="too long"),
    ],
)
def test_group_and_the_search_preset_agree_on_titles(first, second, kept):
    records = titled(first, second)
    assert firstseen.group(records)["meta"]["total_output"] == kept
    with firstseen.open(":memory:", preset="search") as seen:
        assert sum(verdict.novel for verdict in seen.add(records)) == kept


def test_matches_do_not_chain():
    assert outline(titled("a b c d", "a b c d e", "a b c d e f"), 0.8) == [
        ("https://news.example/1", 1),
        ("https://news.example/2", 0),
    ]


@pytest.mark.parametrize("url", ["https://ana:hunter2@news.example/", "http://[bad"])
def test_a_url_that_cannot_be_judged_keeps_its_record(url):
    results = firstseen.group([{"title": TITLE, "url": url}] * 2)["results"]
    assert [(result["url"], result["canonical_url"]) for result in results] == [(url, None)] * 2


def test_nothing_to_group():
    assert firstseen.group(iter([]))["results"] == []


@pytest.mark.parametrize(
    "arguments", [([], 0), ([], 80), ([], float("nan")), ([], "0.8"), ({"results": []},), (None,)]
)
def test_bad_arguments(arguments):
    with pytest.raises(UsageError):
        firstseen.group(*arguments)


def test_the_command_reads_each_form_alike(tmp_path):
    records = [*titled(TITLE, f"{TITLE} again", "Other"), {"title": "", "url": "https://a.example"}]
    rows = "".join(f"{record['url']};{record['title']}\r\n" for record in records)
    files = {
        "a.json": json.dumps(records, indent=2),
        "a.jsonl": "".join(json.dumps(record) + "\n" for record in records),
        "a.csv": f"\ufeffSaved search\r\nURL;Title\r\n{rows}",
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content, "utf-8")
        command = [sys.executable, "-m", "firstseen_consumer", "group", name, "--threshold", "0.9"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        grouped = json.loads(done.stdout)
        assert grouped["results"] == firstseen.group(records, 0.9)["results"]
        assert grouped["meta"]["total_output"] == 2
        (skipped,) = grouped["skipped"]
        assert skipped["origin"].startswith(f"{name}:")
        assert f"{skipped['origin']}: no text in title" in done.stderr
