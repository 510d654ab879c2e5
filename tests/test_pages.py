import pytest

import firstseen
import texts
from firstseen import pages

HEADERS = "HTTP/1.1 200 OK\r\nDate: Wed, 04 Mar 2026 09:{}:00 GMT\r\nServer: a\r\n b\r\n\r\n"
NOTICE = texts.document(0, words=400)["body"]
STORY, OTHER = (texts.document(number, words=200)["body"] for number in (1, 2))
BRIEF, OTHER_BRIEF = (texts.document(number, words=25)["body"] for number in (3, 4))
HEADED = f"<article><h1>Daily briefing</h1>{texts.document(5, words=150)['body']}</article>"


def page(content, title="Gazette", script=""):
    return (
        f"<!doctype html><html><head><title>{title}</title><script>{script}</script></head><body>"
        f"<nav><a href=/>Home</a></nav>{content}<div>{NOTICE}</div><footer>Contact</footer>"
    )


def kept(*captures):
    with firstseen.open(":memory:", preset="pages") as seen:
        return sum(verdict.novel for verdict in seen.add(captures))


@pytest.mark.parametrize(
    "capture",
    [
        lambda n: HEADERS.format(n) + STORY,
        lambda n: HEADERS.format(n) + page("<main>Loading</main>"),
        lambda n: f"{STORY} Revision {n}. Viewed 1,2{n} times.",
        lambda n: page(f"<main><p>{STORY}</p><p>Now ${n}.99</p></main>", script=f"n={n}"),
        lambda n: page(f"<div>{STORY} {n} comments</div>"),
        lambda n: page(f"<article><h1>Wall</h1>{BRIEF}</article><div>Ad {n}</div>", script=n),
    ],
)
def test_two_captures_of_a_page_are_one_document(capture):
    assert kept(capture(15), capture(47)) == 1


@pytest.mark.parametrize(
    "capture",
    [
        lambda n: page(f"<div>{(STORY, OTHER)[n]}</div>"),
        lambda n: page(f"<div>{(BRIEF, OTHER_BRIEF)[n]}</div>"),
        lambda n: page(f"<article>{(BRIEF, OTHER_BRIEF)[n]}</article>"),
        lambda n: page(f"<main>{('Shut today.', 'Open today.')[n]}</main>"),
        lambda n: page(f"<article><h1>Widget</h1>Price {n}, in stock</article>"),
        lambda n: page(f"<div>{(STORY, OTHER)[n]}</div><article>{BRIEF}</article>"),
        lambda n: page(f"{HEADED}<article><h1>News</h1>{(STORY, OTHER)[n]}</article>"),
        lambda n: page(f"{HEADED}<section>{(STORY, OTHER)[n]}</section>"),
        lambda n: page(f"<main>{HEADED}<article>{(STORY, OTHER)[n]}</article></main>"),
        lambda n: page(
            f"<main><article><h1>Featured</h1>{NOTICE}</article>"
            f"<article><h1>News</h1>{(BRIEF, OTHER_BRIEF)[n]}</article></main>"
        ),
        lambda n: page(f"<main><img src={n}.jpg></main>"),
        lambda n: page("<main>Loading</main>", script=f"article={n}"),
        lambda n: page("<video></video>", title=("Otters at play", "Storm hits the pier")[n]),
        lambda n: page("<video></video>", title=f"Harbour Lights, episode {n}"),
        lambda n: page("<video></video>", title=f"{('Otters', 'Storm')[n]} | {NOTICE[:60]}"),
        lambda n: f"<html><body><div id=app></div><script>article={n}</script>",
        lambda n: f"<html><frameset><frame src={n}.html></frameset>",
        lambda n: f"Subject: Invoice {n}\nContent-Type: text/plain\n\nSee attached.",
        lambda n: f"Date: {n + 1} March\nAge: 42\n\nVisit booked.",
        lambda n: f"Use <div class={('red', 'blue')[n]}> for that.",
    ],
)
def test_two_pages_of_a_template_are_two_documents(capture):
    assert kept(capture(0), capture(1)) == 2


@pytest.mark.parametrize(
    "headers",
    [
        HEADERS.format(15),
        "HTTP/2 301\nlocation: /a\n\nHTTP/2 200\n\n",
        "WARC/1.0\r\nWARC-Type: response\r\n\r\n" + HEADERS.format(15),
        "\ufeffDate: today\nContent-Type: text/html\nX-Cache: HIT\n\n",
    ],
)
def test_headline_and_main_text(headers):
    article = f"<article><h1>Caf&eacute; opens</h1><p><b>{BRIEF}</b></p></article>"
    capture = page(f"<main>{article}</main>")
    assert pages.parts(headers + capture) == ("Café opens\nGazette", f"Café opens\n\n{BRIEF}")


@pytest.mark.parametrize(
    "markup",
    [
        pytest.param("<div>" * 40_000, id="unclosed"),
        pytest.param("<section>" * 300, id="deep"),
        pytest.param("<br>" * pages.MAX_TAGS, id="tags"),
        pytest.param("x" * pages.MAX_CHARACTERS, id="long"),
        pytest.param("<p " + " ".join(f"a{n}='>'" for n in range(99_000)) + ">", id="attributes"),
        pytest.param("".join(f"<body a{n}>" for n in range(40_000)), id="bodies"),
        pytest.param("".join(f"<p><b id={n}>x</p>" for n in range(15_000)), id="reopened"),
    ],
)
def test_past_a_limit_only_the_same_markup_matches(markup):
    capture = f"<html>{markup}<p>{STORY}"
    assert len(pages.parts(capture)[1].split()) == 1
    assert kept(capture, capture, f"{capture} 1") == 2


def test_text_that_is_not_unicode():
    assert STORY in pages.parts(f"<p>\ud800\0 {STORY}")[1]
