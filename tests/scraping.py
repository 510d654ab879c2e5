"""Reads a monitor over HTTP, as Prometheus and a probe would."""

import contextlib
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families


def get(port, path):
    with contextlib.closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path)
        response = connection.getresponse()
        return response.status, response.read().decode().strip()


def metrics(port):
    """Values by (name, label values in the order of their names)."""
    return {
        (sample.name, *(value for _, value in sorted(sample.labels.items()))): sample.value
        for family in text_string_to_metric_families(get(port, "/metrics")[1] + "\n")
        for sample in family.samples
    }
