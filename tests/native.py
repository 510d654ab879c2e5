"""Builds the C core in other ways than the package does: alone, cross-compiled, or sanitized."""

import json
import os
import shutil
import subprocess
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent
CSRC = TESTS.parent / "csrc"
WARNINGS = ["-Wall", "-Wextra", "-Wshadow", "-Werror"]
SANITIZERS = ["-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


def program(name):
    found = shutil.which(name)
    assert found, f"{name} is not installed: `make test` installs what the tests need"
    return found


def build(target, sources, compiler="gcc", flags=("-O2",)):
    """Compiles the core, and links it with other source files."""
    command = [program(compiler), "-std=gnu11", f"-I{CSRC}", *flags]

    def compile_one(path):
        output = target.with_name(f"{path.stem}.o")
        subprocess.run([*command, *WARNINGS, "-c", path, "-o", output], check=True)
        return output

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        objects = list(pool.map(compile_one, sorted(CSRC.glob("*/*.c"))))
    subprocess.run([*command, *sources, *objects, "-lm", "-o", target], check=True)
    return target


def build_driver(folder, compiler="gcc"):
    return build(folder / "driver", [TESTS / "c/driver.c"], compiler, ["-O2", "-static"])


def run_driver(command, texts, kernel=""):
    """The name of the kernel that ran, and its results for each text."""
    run = subprocess.run(
        command,
        input=b"".join(len(text).to_bytes(4, "little") + text for text in texts),
        env=os.environ | {"FIRSTSEEN_KERNEL": kernel},
        stdout=subprocess.PIPE,
        check=True,
    )
    name, *lines = run.stdout.decode().splitlines()
    return name, [json.loads(line) for line in lines]
