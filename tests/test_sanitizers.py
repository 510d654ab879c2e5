"""The tests of all the C, again, on a core built with the address and behaviour sanitizers."""

import os
import subprocess
import sys
import sysconfig

import fuzz
import native

TESTS = ["fingerprint", "digest", "decision", "keyspace", "hamming_index"]
TESTS += ["sketches", "rules", "grouping", "objects"]

# What is left out spends its time in Python, a server or sheer size, and reaches no other C.
SLOW = "postgres or pgbouncer or process or command or reference or normalization or huge"
QUICK = f"not ({SLOW} or megabyte or 70000 or wide_keys) or wide_keys_equal_a_scan[11]"

ON_ANOTHER_CORE = """
import importlib.util, sys
for name in ("_core", "_objects"):
    spec = importlib.util.spec_from_file_location(f"firstseen.{name}", f"{sys.argv[1]}/{name}.so")
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
import firstseen.fingerprint, pytest
core = sys.modules["firstseen._core"]
assert firstseen.fingerprint.lib is core.lib and core.__file__.startswith(sys.argv[1])
assert firstseen.fingerprint._objects.__file__.startswith(sys.argv[1])
sys.exit(pytest.main(sys.argv[2:]))
"""


def test_the_library_under_sanitizers(tmp_path):
    bindings = tmp_path / "_core.c"
    subprocess.run([sys.executable, native.CSRC / "tools/bindings.py", bindings], check=True)
    flags = ["-O0", "-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", *native.SANITIZERS]
    native.build(tmp_path / "_core.so", [bindings], "gcc", flags)
    objects = [native.CSRC / "base/python/objects.c", "-o", tmp_path / "_objects.so"]
    subprocess.run(["gcc", f"-I{native.CSRC}", *flags, *objects], check=True)

    def library(name):
        return subprocess.check_output(["gcc", f"-print-file-name={name}"], text=True).strip()

    environment = os.environ | {
        # The sanitizer must be loaded first, and finds C++ exceptions only in what is loaded then.
        "LD_PRELOAD": f"{library('libasan.so')} {library('libstdc++.so.6')}",
        # Python keeps memory until it exits. The fuzzer finds the core's leaks.
        "ASAN_OPTIONS": "detect_leaks=0:malloc_context_size=0",
        "PYTHONMALLOC": "malloc",
    }
    files = [native.TESTS / f"test_{name}.py" for name in TESTS]
    options = ["-qx", "--capture=sys", "-pno:cacheprovider", f"--basetemp={tmp_path / 'tests'}"]
    command = [sys.executable, "-c", ON_ANOTHER_CORE, tmp_path, *options, "-k", QUICK, *files]
    assert subprocess.run(command, env=environment).returncode == 0


def test_the_fuzzer_builds_and_passes_its_seeds(tmp_path):
    run = subprocess.run([*fuzz.prepare(tmp_path), "-runs=0"], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "INITED" in run.stderr
