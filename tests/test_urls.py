import random

import pytest

from firstseen import urls
from firstseen.urls import canonical_url


@pytest.mark.parametrize(
    ("url", "canonical"),
    [
        ("https://www.python.org/docs/", "python.org/docs"),
        ("HTTP://WWW.Python.ORG:80/docs#install", "python.org/docs"),
        (" \thttps://python.org:443/a/../docs?\n", "python.org/docs"),
        ("https://python.org/docs?UTM_Source=a&FbClid=b&&gclid", "python.org/docs"),
        ("https://python.org/docs#:~:text=a/b", "python.org/docs"),
        ("https://python.org/docs#utm_source=a", "python.org/docs"),
        ("https://python.org/d%6fcs", "python.org/docs"),
        ("python.org/docs", "python.org/docs"),
        ("//www.python.org/docs", "python.org/docs"),
        ("python.org:8080/docs", "python.org:8080/docs"),
        ("https://python.org", "python.org"),
        ("https://python.org/?b=2&a=1&b=1", "python.org?a=1&b=2&b=1"),
        ("https://app.example/#/one?x=1", "app.example#/one?x=1"),
        ("https://bücher.example/caf%c3%a9/é", "xn--bcher-kva.example/caf%C3%A9/%C3%A9"),
        ("http://0x7f.1/", "127.0.0.1"),
        ("http://[0:0::1]:81/", "[::1]:81"),
        ("https://example.org/@ana?to=ana@example.org", "example.org/@ana?to=ana@example.org"),
        ("https://example.org:81/@ana?a", "example.org:81/@ana?a"),
        ("S3://bucket/key/", "s3://bucket/key/"),
    ],
)
def test_canonical_form(url, canonical):
    assert canonical_url(url) == canonical


def test_addresses_that_only_look_alike_stay_apart():
    tails = [
        *("/a", "/A", "/a//", "/a/b", "/a%2Fb", "/a/index.html", "/a;v=1", ":8080/a", ":80/a"),
        *("/a?x", "/a?x=", "/a?x=b", "/a?x=B", "/a?X=b", "/a?x=b+c", "/a?x=b%2Bc", "/a?x=b%26y"),
        *("/a?x=b&y", "/a?x=1&x=2", "/a?x=2&x=1", "/a?x=%FE", "/a?x=%FF", "/a?123", "/a?456"),
        *("/a?ref=main", "/a?source=b", "/a?utmost=1", "/a?gclid2=1", "/a?x=utm_source"),
        *("/a?utm_source=x;id=1", "/a?utm_source=x;id=2", "/a?utm_source=x?id=3"),
        *("/a?key=1", "/a?code=1", "/a?page_token=1", "/a?tokens=1", "/a?sign=leo", "/a?token="),
        *("/a#/one", "/a#/One", "/a#!one", "/a#inbox/7", "/a#page=2", "/a#page=3"),
    ]
    hosts = ["www.com", "com", "www2.example.org", "m.example.org", "a.www.example.org"]
    addresses = [f"https://example.org{tail}" for tail in tails]
    addresses += [f"https://{host}/a" for host in hosts] + ["ftp://example.org/a"]
    forms = {canonical_url(address) for address in addresses}
    assert None not in forms
    assert len(forms) == len(addresses)


@pytest.mark.parametrize(
    "url",
    [
        "https://ana:hunter2@example.org/",
        "https://hunter2@example.org/",
        "https://:hunter2@example.org/",
        "https:ana:hunter2@example.org",
        "https://ana:hun ter2@example.org",
        "https://ana:hunter2@[bad",
        "https://ana:hun/ter#2@example.org",
        "ana:hunter2@example.org/x",
        "//ana:hunter2@example.org/x",
        "postgresql://ana:hunter2@example.org/db",
        "ftp://ana:hun ter2@example.org/",
        "https://example.org/?a=1&Access_Token=hunter2",
        "https://example.org/#id_token=hunter2",
        "https://example.org/f?X-Amz-Signature=hunter2",
        *(f"https://example.org/f?{name}=hunter2" for name in ("token", "sig", "Signature", "jwt")),
        *(f"https://example.org/f?a&{name}=hunter2" for name in ("secret", "accessKey", "pwd")),
        "https://example.org/f;jsessionid=hunter2",
        "https://example.org/go?to=https://ana:hunter2@example.org/",
        "https://example.org/go?to=https%3A%2F%2Fana%3Ahunter2%40example.org%2F",
        "https://example.org/go?to=https%3A%2F%2Fexample.org%2F%3Fapi_key%3Dhunter2",
    ],
)
@pytest.mark.parametrize("strict", [False, True])
def test_credentials_give_no_identity(url, strict):
    assert urls.identify(url, strict, ()) == "credentials"
    assert canonical_url(url, strict=strict) is None


@pytest.mark.parametrize(
    "url",
    [
        *("", " ", "http://[bad", "http://", "N/A", "null", "/docs", "index.html", "a.php?id=1"),
        *("about:blank", "javascript:void(0)", "mailto:ana@example.org", "3.14", "\ud800", None, 7),
        pytest.param("https://example.org/" + "a" * urls.MAX_LENGTH, id="too long"),
    ],
)
def test_unreadable(url):
    assert urls.identify(url, False, ()) == "bad-url"


def test_credentials_without_a_scheme_are_found_within_a_text():
    assert urls.holds_credentials("first ana:hunter2@example.org/x last")
    assert not urls.holds_credentials("a/b to:ana@example.org c/d")


def test_strict_keeps_the_whole_url():
    url = "http://www.example.org/a/?b=1&a=2&utm_id=3#top"
    assert canonical_url(url, strict=True) == url


@pytest.mark.parametrize("tracking", [["Ref", "src_*"], {"ref", "SRC_*"}, iter(["ref", "src_*"])])
def test_users_extend_the_tracking_list(tracking):
    url = "https://example.org/?REF=1&src_a=2&utm_id=3&refs=4"
    assert canonical_url(url, tracking=tracking) == "example.org?refs=4"


def test_a_lone_tracking_name_is_not_its_letters():
    assert canonical_url("https://example.org/?ref=1&r=2", tracking="ref") == "example.org?r=2"


def test_any_respelling_of_an_address_has_its_identity():
    rng = random.Random(1)
    for _ in range(500):
        path = "/" + "".join(rng.choices("aB7-~é", k=5))
        kept = [f"{name}={rng.choice('xX7')}" for name in rng.sample("abcd", rng.randrange(4))]
        plain = canonical_url(f"https://example.org{path}?{'&'.join(kept)}")
        parameters = kept + rng.sample(["utm_medium=a", "GCLID=1", "mc_eid=="], rng.randrange(3))
        rng.shuffle(parameters)
        start = rng.choice(["http://", "HTTPS://", "//", ""]) + rng.choice(["", "www.", "WWW."])
        query = "&".join(parameters) + rng.choice(["", "#", "#top"])
        assert canonical_url(f"{start}Example.org{path}{rng.choice(['', '/'])}?{query}") == plain
        assert canonical_url(plain) == plain


def test_the_shortcut_for_plain_urls_agrees_with_the_parser():
    rng = random.Random(2)
    labels = ["www", "www", "a", "org", "a-b", "-", "xn--a", "xn--bcher-kva", "7", "0x7f", "A", ""]
    pieces = [*"////..??&&==aaB7_~+,:-#%@'^ \\é\n", "%2e", "utm_id=", "password=", "/..", "/."]
    plain = 0
    for _ in range(30_000):
        host = ".".join(rng.choices(labels, k=rng.randint(1, 3))) + rng.choice(["", ".org"])
        url = f"https://{host}{rng.choice('//?')}{''.join(rng.choices(pieces, k=rng.randrange(7)))}"
        plain += urls._PLAIN.fullmatch(url) is not None
        assert urls.identify(url, False, ()) == urls._parse(url, False, ()), url
    assert plain > 2000
