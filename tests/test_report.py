"""The report, as a real browser shows it."""

import json
import os
import random
import shutil
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from command import FIELDS, jsonl, run
from firstseen_consumer.report.diff import word_diff

STORIES = Path(__file__).parents[1] / "demo" / "stories.jsonl"
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    assert chromium, "install chromium"
    assert driver, "install chromium-driver"
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", *QUIET):
        options.add_argument(flag)
    if os.geteuid() == 0:
        options.add_argument("--no-sandbox")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        yield browser


@pytest.fixture
def report(browser, tmp_path):
    def show(*args, stdin=b""):
        page = tmp_path / "report.html"
        run("report", "--out", page, *args, stdin=stdin)
        browser.get(page.as_uri())
        # A fetch or a script would be refused by the page's policy, and logged.
        assert browser.get_log("browser") == []
        return lambda selector: [
            element.get_attribute("textContent").strip()
            for element in browser.find_elements(By.CSS_SELECTOR, selector)
        ]

    return show


def dropped_by_filter(tmp_path, *args):
    verdicts = tmp_path / "verdicts"
    run("filter", STORIES, "--db", ":memory:", *FIELDS, "--verdicts", verdicts, *args)
    return [v for v in map(json.loads, verdicts.read_text().splitlines()) if not v["novel"]]


def test_the_page_shows_what_filter_would_do(report, browser, tmp_path):
    texts = report(STORIES, *FIELDS, "--source-field", "source", "--db", tmp_path / "live.db")
    dropped = dropped_by_filter(tmp_path)
    near = [verdict for verdict in dropped if verdict["rule"] == "near"]

    assert texts("h1")[0].startswith(f"{len(dropped)} of ")
    assert f"dropped by near{len(near)}" in texts("#rules tr")
    assert sum(map(int, texts("#sources td:nth-child(3)"))) == len(dropped)
    assert sum(int(title.split()[0]) for title in texts("rect.drop title")) == len(near)
    assert sum(map(int, texts("#clusters td.n"))) == len(dropped)
    assert texts("#settings td.n") == [
        str(len(dropped_by_filter(tmp_path, "--strictness", strictness)))
        for strictness in ("strict", "normal", "loose")
    ]
    weakest = min(near, key=lambda verdict: verdict["similarity"])
    assert texts("#dropped h3 bdi")[:2] == [weakest["id"], weakest["parent"]]
    assert {"not", "21"} <= set(texts("#passed article ins"))
    assert not (tmp_path / "live.db").exists()

    assert all(bar.size["height"] > 0 for bar in browser.find_elements(By.TAG_NAME, "rect"))
    for width in (1300, 500):
        browser.set_window_size(width, 800)
        overflow = (
            "const page = document.documentElement; return page.scrollWidth - page.clientWidth"
        )
        assert browser.execute_script(overflow) == 0


def test_text_stays_text(report, tmp_path):
    markup = "</title><script>document.title='x'</script><img src=x>{{7*7}}"
    story = json.loads(STORIES.read_text().splitlines()[0])
    first = {"id": markup, "from": markup, "<img>": f"{markup} {story['body']}"}
    path = tmp_path / "<img src=x>.jsonl"
    path.write_bytes(jsonl([first, first, first | {"<img>": story["body"]}]))
    texts = report(path, "--field", "<img>", "--source-field", "from")
    assert texts("script, img") == []
    assert texts("#sources td")[0] == texts("#clusters td")[0] == markup
    assert texts("article del") == [markup]


@pytest.mark.parametrize(
    ("args", "settings"),
    [
        (["--preset", "links", "--url-field", "url"], []),
        (["--preset", "search"], ["--threshold 0.9", "--threshold 0.8", "--threshold 0.7"]),
        (["--preset", "simhash", "--field", "title"], [f"--distance {n}" for n in (1, 3, 5)]),
        (
            ["--preset", "pages", "--field", "title"],
            [f"--strictness {s}" for s in ("strict", "normal", "loose")],
        ),
    ],
)
def test_other_presets(report, args, settings):
    results = [
        {"title": "Tides of the northern coast", "url": "https://example.org/a"},
        {"title": "Tides of the Northern Coast", "url": "http://www.example.org/a/"},
        {"title": "Left unread", "url": "https://example.org/b"},
    ]
    texts = report(*args, "--limit", 2, stdin=jsonl(results))
    assert texts("h1") == ["1 of 2 documents would be dropped"]
    assert texts("header .note")[1].startswith("The first 2 of stdin")
    assert texts("#settings td code") == settings


def test_mistakes(tmp_path):
    copy = shutil.copy(STORIES, tmp_path)
    assert "is also an input" in run("report", copy, *FIELDS, "--out", copy, code=2).err
    assert "'bdoy'" in run("report", copy, "--field", "bdoy", "--out", "-", code=2).err
    assert "'site'" in run("report", copy, *FIELDS, "--source-field", "site", "-o", "-", code=2).err
    assert "no records" in run("report", "--out", "-", code=2).err


def test_a_diff_holds_both_texts():
    rng = random.Random(1)
    for _ in range(200):
        old, new = (
            " ".join(rng.choices(["a", "bb", "c", "東京"], k=rng.randrange(12))) for _ in "ab"
        )
        spans = word_diff(old, new)
        assert "".join(text for kind, text in spans if kind != "added").strip() == old
        assert "".join(text for kind, text in spans if kind != "removed").strip() == new
