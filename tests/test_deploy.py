"""The deployment files give `consume` settings that it takes, and set-up names what it lacks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from firstseen_consumer.cli import cli

DEPLOY = Path(__file__).resolve().parent.parent / "deploy"


def parsed(arguments):
    name, *rest = arguments
    parent = cli.context_class(cli)
    return cli.get_command(parent, name).make_context(name, rest, parent).params


def test_the_compose_file_runs_consume_on_the_topics_it_creates():
    services = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
    settings = parsed(services["firstseen"]["command"])
    created = services["topics"]["command"][0].replace(";", " ").split()
    assert {*settings["topics"], settings["output"], settings["duplicates"]} <= set(created)
    published = [port for service in services.values() for port in service.get("ports", ())]
    assert all(port.startswith("127.0.0.1:") for port in published)


def test_the_manifest_probes_the_port_that_its_settings_open(tmp_path):
    settings, deployment = yaml.safe_load_all((DEPLOY / "kubernetes.yaml").read_text())
    [container] = deployment["spec"]["template"]["spec"]["containers"]
    for name, content in settings["data"].items():
        (tmp_path / name).write_text(content)
    mounted = container["volumeMounts"][0]["mountPath"]
    arguments = [argument.replace(mounted, str(tmp_path)) for argument in container["args"]]
    assert parsed(arguments)["monitor"] == f"0.0.0.0:{container['ports'][0]['containerPort']}"


@pytest.fixture
def machine(tmp_path):
    """A PATH that has Python and Java, but no compiler, Maven or package manager."""
    for name in ("bash", "chmod", "env", "java", "mktemp", "rm", "sort"):
        (tmp_path / name).symlink_to(shutil.which(name))
    return tmp_path


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def install_packages(machine, target):
    environment = {**os.environ, "PATH": str(machine), "PYTHON": sys.executable, "CC": "cc"}
    command = [DEPLOY / "install-packages", target]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_what_cannot_be_installed_is_named(machine):
    done = install_packages(machine, "demo")
    assert done.returncode == 1
    assert done.stderr.splitlines()[1:] == [
        "  Maven (Debian: maven)",
        "  a C compiler (Debian: gcc libc6-dev)",
    ]


def test_only_what_is_missing_is_installed(machine):
    script(machine / "cc", "true")
    script(machine / "sudo", 'exec "$@"')
    script(
        machine / "apt-get",
        f'cd "{machine}"; echo "$@" >asked; case "$*" in *install*) : >mvn; chmod +x mvn; esac',
    )
    assert install_packages(machine, "demo").returncode == 0
    assert (machine / "asked").read_text().endswith("install -y --no-install-recommends maven\n")
