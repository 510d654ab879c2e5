"""Refuses an output that would overwrite an input, the database or another output."""

import os
import stat

from firstseen.errors import UsageError

File = str | int  # a path or a descriptor


def _identity(file: File) -> object:
    """Equal for two names of one regular file, whether or not it exists yet."""
    try:
        status = os.stat(file)
    except OSError:
        return os.path.realpath(file) if isinstance(file, str) else object()
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else object()


def refuse_overlap(outputs: dict[str, File], inputs: list[File], db: str) -> None:
    taken = {_identity(file): "an input" for file in inputs}
    if db and "://" not in db:
        for suffix in ("", "-wal", "-shm", "-journal"):
            taken[_identity(os.path.realpath(db) + suffix)] = "the database"
    for name, file in outputs.items():
        identity = _identity(file)
        if identity in taken:
            raise UsageError(f"{name} is also {taken[identity]}. Write it to a file of its own.")
        taken[identity] = name
