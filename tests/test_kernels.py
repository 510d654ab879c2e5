"""Every kernel, on both architectures, gives the golden results and agrees on random texts."""

import os
import platform
import subprocess
import sys

import pytest

import golden
import native
from firstseen.fingerprint import kernels
from jumble import jumbles

OTHER, OTHER_KERNEL = ("aarch64", "neon") if platform.machine() == "x86_64" else ("x86_64", "avx2")
TEXTS = [*map(golden.data, golden.VECTORS), *jumbles(1500, seed=2)]


@pytest.fixture(scope="module")
def driver(tmp_path_factory):
    return [native.build_driver(tmp_path_factory.mktemp("native"))]


@pytest.fixture(scope="module")
def other_driver(tmp_path_factory):
    built = native.build_driver(tmp_path_factory.mktemp(OTHER), f"{OTHER}-linux-gnu-gcc")
    return [native.program(f"qemu-{OTHER}"), "-cpu", "max", built]


@pytest.fixture(scope="module")
def expected(driver):
    _, rows = native.run_driver(driver, TEXTS, "portable")
    return [*map(golden.results, golden.VECTORS), *rows[len(golden.VECTORS) :]]


def check(command, kernel, expected):
    name, rows = native.run_driver(command, TEXTS, kernel)
    assert name == kernel
    for text, row, wanted in zip(TEXTS, rows, expected, strict=True):
        assert row == wanted, text


@pytest.mark.parametrize("kernel", kernels())
def test_this_architecture(driver, expected, kernel):
    check(driver, kernel, expected)


@pytest.mark.parametrize("kernel", [OTHER_KERNEL, "portable"])
def test_the_other_architecture(other_driver, expected, kernel):
    check(other_driver, kernel, expected)


@pytest.mark.parametrize(("processor", "kernel"), [("Nehalem", "portable"), ("Haswell", "avx2")])
def test_older_x86_processors_run_only_what_they_have(driver, other_driver, processor, kernel):
    x86 = other_driver if OTHER == "x86_64" else driver
    command = [native.program("qemu-x86_64"), "-cpu", f"{processor},check=off", x86[-1]]
    name, rows = native.run_driver(command, map(golden.data, golden.VECTORS), "avx2")
    assert name == kernel
    assert rows == list(map(golden.results, golden.VECTORS))


def kernel_under(forced):
    return subprocess.run(
        [sys.executable, "-c", "from firstseen.fingerprint import kernel; print(kernel())"],
        env=os.environ | {"FIRSTSEEN_KERNEL": forced},
        capture_output=True,
        text=True,
    )


def test_the_kernel_is_the_best_unless_forced():
    assert kernel_under("").stdout.strip() == kernels()[0]
    assert kernel_under("portable").stdout.strip() == "portable"


def test_a_kernel_that_cannot_run_is_refused():
    run = kernel_under(OTHER_KERNEL)
    assert run.returncode
    assert f"choose one of {', '.join(kernels())}" in run.stderr
