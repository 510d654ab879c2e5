import pytest

from firstseen.errors import UsageError
from firstseen.verdict import Verdict
from firstseen_consumer import monitor as monitoring
from firstseen_consumer.monitor import Monitor
from scraping import get, metrics
from servers import free_port


@pytest.fixture
def port():
    return free_port()


@pytest.fixture
def monitor(port):
    with Monitor(str(port)) as running:
        yield running


def verdict(novel, rule):
    return Verdict("1", novel, rule, None, None, None, None, judged=rule != "empty")


def test_every_verdict_is_counted_once(monitor, port):
    batch = [(True, None), (True, "crowded"), (False, "near"), (False, "near"), (True, "empty")]
    for _ in range(2):
        monitor.delivered([verdict(*each) for each in batch], seconds=0.25, lock_seconds=0.125)
    monitor.size(9)
    monitor.lost(3)
    monitor.dead_lettered(1)
    expected = {
        ("firstseen_novel_total",): 4,
        ("firstseen_dropped_total", "near"): 4,
        ("firstseen_unjudged_total", "empty"): 2,
        ("firstseen_noted_total", "crowded"): 2,
        ("firstseen_batch_seconds_sum",): 0.5,
        ("firstseen_lock_seconds_sum",): 0.25,
        ("firstseen_keyspace_documents",): 9,
        ("firstseen_lost_to_retention_total",): 3,
        ("firstseen_dead_lettered_total",): 1,
    }
    assert expected.items() <= metrics(port).items()


def test_a_revoked_partition_has_no_lag(monitor, port):
    monitor.lag({("news", 0): 5, ("news", 1): 7})
    monitor.lag({("news", 1): 2})
    lags = {key[1:]: value for key, value in metrics(port).items() if "lag" in key[0]}
    assert lags == {("1", "news"): 2}


def test_waiting_is_healthy_but_not_ready(monitor, port):
    assert get(port, "/readyz") == (503, "starting")
    monitor.ready()
    assert get(port, "/readyz?verbose") == (200, "ok")
    monitor.waiting("database")
    assert get(port, "/readyz") == (503, "waiting for the database")
    assert get(port, "/healthz") == (200, "ok")
    assert get(port, "/")[0] == 404


def test_a_stalled_loop_is_neither(monitor, port, monkeypatch):
    monitor.ready()
    monkeypatch.setattr(monitoring, "STALLED_SECONDS", -1)
    assert get(port, "/healthz") == get(port, "/readyz") == (503, "stalled")


@pytest.mark.parametrize("form", ["{}", ":{}", "127.0.0.1:{}"])
def test_it_listens_on_loopback_unless_told_otherwise(form, port):
    with Monitor(form.format(port)) as monitor:
        assert monitor._server.socket.getsockname() == ("127.0.0.1", port)


def test_a_taken_port_is_named(monitor, port):
    with pytest.raises(UsageError, match=f"{port}: Address already in use"):
        Monitor(str(port))


@pytest.mark.parametrize("listen", ["", "metrics", "70000", "127.0.0.1"])
def test_a_bad_address_is_refused(listen):
    with pytest.raises(UsageError, match="PORT or HOST:PORT"):
        Monitor(listen)
