"""Installs the wheel, the sdist and a git URL with pip on each supported Python, and tries each.

usage: installing.py [PYTHON...]    default: python3.11 to 3.13, from PATH or pyenv

The git URL installs the last commit. The suite has a quick form of this in test_packaging.py.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERSIONS = ("3.11", "3.12", "3.13")

LIBRARY_CHECK = """
import os, sys, firstseen
assert "kafka" not in sys.modules
assert firstseen.__file__.startswith(os.getcwd()), firstseen.__file__
assert os.path.exists(firstseen.sqlite_extension_path())
print(firstseen.digest({"title": "Hello world", "description": "Body"}))
"""
DIGEST = "088929b3cb5058cc5ff41329bca4f3abc61f4ae2017889feb1aa12d8cb7a8341"


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command} failed:\n{done.stdout}{done.stderr}"
    return done.stdout


def build(folder, *options):
    """The sdist, and the wheel made from it."""
    run(sys.executable, "-m", "build", "--outdir", folder, *options, ROOT)
    [sdist], [wheel] = folder.glob("*.tar.gz"), folder.glob("*.whl")
    return sdist, wheel


def try_out(folder, python, command, **options):
    """Uses what is installed under `folder`, by the arguments that start Python and the CLI."""
    assert run(*python, "-c", LIBRARY_CHECK, cwd=folder, **options).strip() == DIGEST
    shutil.copy(ROOT / "demo" / "stories.jsonl", folder)
    arguments = ["stories.jsonl", "--field=title", "--field=body"]
    novel = run(*command, "filter", *arguments, "--db=seen.db", cwd=folder, **options)
    ids = {json.loads(line)["id"] for line in novel.splitlines()}
    assert {"ferry", "bridge-corrected"} <= ids
    assert not {"ferry-resent", "bridge-syndicated"} & ids
    assert "--brokers" in run(*command, "consume", "--help", cwd=folder, **options)


def find_python(version):
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    # pyenv's own come first, since its shims fail for a version that is not selected.
    found = next(pyenv.glob(f"versions/{version}.*/bin/python"), shutil.which(f"python{version}"))
    return found or sys.exit(f"python{version} is missing: install it, or name the interpreters")


def main(pythons):
    with tempfile.TemporaryDirectory() as scratch:
        sdist, wheel = build(Path(scratch))
        sources = {"wheel": wheel, "sdist": sdist, "git URL": f"git+{ROOT.as_uri()}"}
        for python in pythons:
            for name, source in sources.items():
                folder = Path(tempfile.mkdtemp(dir=scratch)).resolve()
                programs = folder / "venv" / "bin"
                run(python, "-m", "venv", programs.parent)
                # A cached wheel would spare the later interpreters their build.
                run(programs / "pip", "install", "--no-cache-dir", "--no-compile", source)
                try_out(folder, [programs / "python"], [programs / "firstseen"])
                print(f"{run(python, '--version').strip()}, {name}: works", flush=True)
                shutil.rmtree(folder)


if __name__ == "__main__":
    main(sys.argv[1:] or [find_python(version) for version in VERSIONS])
