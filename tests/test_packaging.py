"""The sdist builds a wheel that works away from the checkout."""

import os
import sys
import sysconfig
import zipfile

import pytest

import installing


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
        quick = "--no-isolation", "-Ccmake.build-type=Debug"
        return installing.build(tmp_path_factory.mktemp("dist"), *quick)[1]


def test_one_wheel_serves_every_python_and_claims_only_our_names(wheel):
    assert "-cp311-abi3-" in wheel.name
    names = zipfile.ZipFile(wheel).namelist()
    packages = {name.split("/")[0] for name in names if ".dist-info/" not in name}
    assert packages == {"firstseen", "firstseen_consumer"}
    assert {"LICENSE", "unicode_notice.txt"} <= {os.path.basename(name) for name in names}


def test_the_wheel_has_every_file_of_the_packages(wheel):
    sources = {
        str(path.relative_to(installing.ROOT / root))
        for root, package in [("dbext", "firstseen"), ("consumer", "firstseen_consumer")]
        for path in (installing.ROOT / root / package).rglob("*")
        if path.is_file() and "__pycache__" not in path.parts
    }
    assert sources - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_the_wheel_works_outside_the_checkout(wheel, tmp_path):
    site = tmp_path / "site"
    installing.run(sys.executable, "-m", "pip", "install", "--no-deps", "--target", site, wheel)
    # -S leaves out the hook of the editable install, so only the dependencies come from here.
    python = [sys.executable, "-S"]
    paths = os.pathsep.join([str(site), sysconfig.get_path("platlib")])
    command = [*python, site / "bin" / "firstseen"]
    installing.try_out(tmp_path, python, command, env={**os.environ, "PYTHONPATH": paths})
