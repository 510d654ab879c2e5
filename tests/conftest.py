"""Database fixtures, and the rule that a skipped test is a failed one."""

import pytest

from servers import PgBouncer, Postgres


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server


@pytest.fixture
def postgres_database(postgres):
    """The name of an empty database."""
    name = postgres.create_database()
    yield name
    postgres.start()  # The test may have left it stopped.
    postgres.drop_database(name)


@pytest.fixture
def postgres_url(postgres, postgres_database):
    return postgres.url(postgres_database)


@pytest.fixture
def pgbouncer_url(postgres, postgres_database):
    """The database of `postgres_url`, through PgBouncer in transaction mode."""
    with PgBouncer(postgres) as bouncer:
        yield bouncer.url(postgres_database)


@pytest.fixture(params=["sqlite", "postgres"])
def db(request, tmp_path):
    """What `--db` takes, for an empty database of each kind."""
    if request.param == "sqlite":
        return str(tmp_path / "seen.db")
    return request.getfixturevalue("postgres_url")


def _refuse_skip(report):
    if report.skipped:
        report.outcome = "failed"
        report.longrepr = f"Every test must run, but this one was skipped: {report.longrepr}"
        vars(report).pop("wasxfail", None)
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))
