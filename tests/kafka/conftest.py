import pytest
from broker import CLIENTS, Broker, Pipeline


def pytest_addoption(parser):
    parser.addoption(
        "--corpus",
        metavar="FILE.jsonl[.gz]",
        help="run the crash tests on these documents, which have a title and a body",
    )


@pytest.fixture(scope="session")
def broker():
    with Broker(secure=True) as started:
        yield started


@pytest.fixture(params=CLIENTS)
def client(request):
    return request.param


@pytest.fixture
def pipeline(broker, tmp_path):
    """On the default client, for what no client library has a part in."""
    with Pipeline(broker, tmp_path) as made:
        yield made


@pytest.fixture
def each_pipeline(pipeline, client):
    pipeline.client = client
    return pipeline
