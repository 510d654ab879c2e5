import logging
import subprocess
import sys
import threading
from collections import OrderedDict, namedtuple
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from http import HTTPMethod, HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

import firstseen
from firstseen.errors import UsageError
from firstseen.once import MAX_VALUE_BYTES, Once
from firstseen.store import results
from firstseen.store.database import connect

URL = "https://example.org/report?id=7"
SECRET_URL = "https://ana:hunter2@example.org/"


class Work:
    """Counts its calls, and with a gate holds them until it opens."""

    def __init__(self, value=None, gate=None):
        self.value, self.gate, self.calls = value, gate, []

    def __call__(self, identity):
        self.calls.append(identity)
        assert self.gate is None or self.gate.wait(30)
        if isinstance(self.value, Exception):
            raise self.value
        return self.value


def sql(db, statement):
    with closing(connect(db)) as database:
        return database.execute(statement)


def in_flight(call, threads, work, monkeypatch):
    """Each thread's future, with all of them but one waiting before the work may end."""
    waiting = threading.Semaphore(0)

    class Watched(Future):
        def result(self):
            waiting.release()
            return super().result()

    monkeypatch.setattr("firstseen.once.Future", Watched)
    work.gate = threading.Event()
    with ThreadPoolExecutor(threads) as pool:
        futures = [pool.submit(call) for _ in range(threads)]
        assert all(waiting.acquire(timeout=30) for _ in range(threads - 1))
        work.gate.set()
    return futures


@pytest.fixture
def clock(monkeypatch):
    seconds = [1_000_000]
    monkeypatch.setattr(results, "_now", lambda: seconds[0] * 1_000_000)
    return seconds


def test_100_threads_cause_one_call_and_get_their_own_results(db, monkeypatch):
    work = Work({"links": [1]})
    with firstseen.open(db) as seen:
        futures = in_flight(lambda: seen.once(URL, work, ttl=60), 100, work, monkeypatch)
    results = [future.result() for future in futures]
    assert work.calls == [URL]
    assert sorted(result.cached for result in results) == [False] + [True] * 99
    assert all(result.value == {"links": [1]} for result in results)
    assert len({id(result.value["links"]) for result in results}) == 100


def test_late_callers_share_the_call_without_a_database():
    work = Work(1)
    with firstseen.Once() as memory, ThreadPoolExecutor(100) as pool:
        results = list(pool.map(lambda n: memory.once(n // 100, work, ttl=60), range(1000)))
    assert sorted(work.calls) == list(range(10))
    assert sum(result.cached for result in results) == 990


def test_a_failure_reaches_every_waiter_and_is_not_remembered(db, monkeypatch):
    work = Work(TimeoutError("no answer"))
    with Once(db) as seen:
        futures = in_flight(lambda: seen.once(URL, work, ttl=60), 10, work, monkeypatch)
        assert [future.exception() for future in futures] == [work.value] * 10
        assert len(work.calls) == 1
        assert seen.once(URL, Work(2), ttl=60) == (2, False)


def test_a_result_lasts_for_the_shorter_of_its_ttl_and_the_callers(db, clock):
    with Once(db) as first, Once(db) as second:
        first.once(URL, Work(None), ttl="1m")
        clock[0] += 59
        assert second.once(URL, Work(2), ttl=3600) == (None, True)
        clock[0] += 1
        assert second.once(URL, Work(3), ttl=3600) == (3, False)
        clock[0] += 10
        assert first.once(URL, Work(4), ttl=10) == (4, False)


def test_expired_rows_are_deleted(db, clock):
    for identity in ("old", "new"):
        with Once(db) as seen:
            seen.once(identity, Work(identity), ttl=1)
        clock[0] += 1
    assert sql(db, "SELECT value FROM firstseen_once") == [('"new"',)]


def test_another_process_waits_for_a_claim_and_outlives_a_dead_one(db, clock, monkeypatch):
    with closing(results.Results(db)) as first, closing(results.Results(db)) as second:
        assert first.find_or_claim("a", 60) is None
        monkeypatch.setattr(results.time, "sleep", lambda _: first.settle("a", "1", 60))
        assert second.find_or_claim("a", 60) == "1"
        assert first.find_or_claim("b", 60) is None
        clock[0] += int(results.CLAIM_SECONDS)
        assert second.find_or_claim("b", 60) is None


def test_the_identity_is_the_whole_key_with_its_settings_and_is_stored_as_a_hash(db):
    keys = [(URL, None), (f"{URL}#a", None), (URL, {"agent": "a", "b": 1}), (1, None), ("1", None)]
    with Once(db) as seen, Once(db, "other") as other:
        for number, (identity, settings) in enumerate(keys):
            assert seen.once(identity, Work(number), ttl=60, settings=settings) == (number, False)
        assert seen.once(URL, Work(), ttl=60, settings={"b": 1, "agent": "a"}) == (2, True)
        assert not other.once(URL, Work(), ttl=60).cached
    stored = str(sql(db, "SELECT * FROM firstseen_once"))
    assert "example" not in stored
    assert "agent" not in stored


def test_identities_and_settings_that_look_alike_keep_their_own_results(db):
    alike = [{key: 2} for key in (1, "1", 1.5, "1.5", True, "true", None, "null", (1,))]
    alike += [{1: 2, "1": 3}, {1: 3, "1": 2}, {"a": {1: 2}}, {"a": {"1": 2}}, {"a": [(1, 2)]}]
    alike += [[1, 2], (1, 2), "list(1,2)", ["a", "b"], ["a','b"], [], (), {}, ""]
    alike += [1, 1.0, True, None, "None", "\U0001f600", "\ud83d\ude00"]
    calls = [(value, None) for value in alike] + [(URL, {"a": value}) for value in alike]
    calls += [(URL, {1: 2}), (URL, {"1": 2})]
    for cached in (False, True):
        with Once(db) as seen:
            for number, (identity, settings) in enumerate(calls):
                result = seen.once(identity, Work(number), ttl=600, settings=settings)
                assert result == (number, cached), (identity, settings)


@pytest.mark.parametrize(
    "value",
    [object(), b"a", {1}, HTTPStatus.OK, HTTPMethod.GET, OrderedDict(), namedtuple("Pair", "a")(1)],
)
def test_a_type_that_could_pass_for_another_is_refused(value):
    with Once() as seen:
        for identity, settings in ((value, None), ({"a": [value]}, None), (URL, {"a": value})):
            with pytest.raises(UsageError, match=f"type {type(value).__name__}"):
                seen.once(identity, Work(), ttl=1, settings=settings)


@pytest.mark.parametrize(
    ("identity", "value", "options"),
    [
        (SECRET_URL, 1, {}),
        (["GET", SECRET_URL], 1, {}),
        (URL, 1, {"settings": {"proxy": SECRET_URL}}),
        (URL, {"hops": [f"moved to {SECRET_URL}"]}, {}),
        (URL, {f"{URL}&access_token=hunter2": 200}, {}),
        (URL, 503, {"keep": lambda status: status < 400}),
        (URL, ["x" * MAX_VALUE_BYTES], {}),
        (URL, (1, 2), {}),
        (URL, {1: 2}, {}),
        (URL, object(), {}),
    ],
)
def test_what_is_returned_but_never_stored(tmp_path, caplog, identity, value, options):
    caplog.set_level(logging.DEBUG)
    db = str(tmp_path / "seen.db")
    with Once(db) as seen:
        seen.once("other", Work(0), ttl=60)
        for _ in range(2):
            assert seen.once(identity, Work(value), ttl=60, **options) == (value, False)
    assert sql(db, "SELECT value FROM firstseen_once") == [("0",)]
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    "damage", ["value = '{'", "value = '2'", "value = NULL", "expires = NULL", "seal = NULL"]
)
def test_a_damaged_entry_costs_one_repeat(db, damage):
    with Once(db) as seen:
        seen.once(URL, Work(1), ttl=60)
        sql(db, f"UPDATE firstseen_once SET {damage}")
        assert seen.once(URL, Work(3), ttl=60) == (3, False)
        assert seen.once(URL, Work(4), ttl=60) == (3, True)


def test_a_store_that_fails_during_the_work_costs_no_result_and_recovers(db, monkeypatch, caplog):
    monkeypatch.setattr(results, "REST_SECONDS", 0)
    with Once(db) as seen:
        result = seen.once(URL, lambda _: sql(db, "DROP TABLE firstseen_once") or 1, ttl=60)
        assert result == (1, False)
        assert "without the database" in caplog.text
        assert [seen.once(URL, Work(n), ttl=60) for n in (2, 3)] == [(2, False), (2, True)]


def test_a_file_that_is_no_database_is_left_alone(tmp_path):
    path = tmp_path / "notes.txt"
    path.write_text("notes\n" * 100)
    with Once(path) as seen:
        assert [seen.once(URL, Work(n), ttl=60) for n in (1, 2)] == [(1, False), (2, False)]
    assert path.read_text() == "notes\n" * 100


@pytest.mark.parametrize("ttl", [0, -1, None, float("nan"), float("inf"), "soon"])
def test_the_ttl_must_be_positive(ttl):
    with Once() as seen, pytest.raises(UsageError, match="ttl"):
        seen.once(URL, Work(), ttl=ttl)


def test_misuse_is_an_error_and_no_deadlock():
    async def later(_):
        return 1

    with Once() as seen:
        with pytest.raises(UsageError, match="its own identity"):
            seen.once(URL, lambda url: seen.once(url, Work(), ttl=1), ttl=1)
        with pytest.raises(UsageError, match="plain function"):
            seen.once(URL, later, ttl=1)
        endless = []
        endless.append(endless)
        with pytest.raises(UsageError, match="cannot use this identity"):
            seen.once(endless, Work(), ttl=1)


def test_the_link_checker_fetches_a_good_link_once_across_processes(db):
    requests = []

    class Site(BaseHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            self.send_response(200 if self.path == "/good" else 404)
            self.end_headers()

    example = Path(__file__).parent.parent / "examples" / "check_links.py"
    with ThreadingHTTPServer(("127.0.0.1", 0), Site) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        links = f"{site}/gone\n" + f"{site}/good\n" * 20
        command = [sys.executable, example, db]
        runs = [subprocess.run(command, input=links, capture_output=True, text=True) for _ in "ab"]
        server.shutdown()
    assert sorted(requests) == ["/gone", "/gone", "/good"]
    assert [run.returncode for run in runs] == [1, 1]
    assert [run.stdout.count("ok 200 cached") for run in runs] == [19, 20]
    assert runs[1].stdout.startswith("line 1: broken 404 fetched\n")
