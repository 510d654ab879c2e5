"""The errors firstseen raises. Each message names the cause and what to do next."""


class Error(Exception):
    """The base of every error of ours."""


class UsageError(Error, ValueError):
    """A setting or an argument cannot be used as given."""


class RecipeMismatch(UsageError):
    """The keyspace holds fingerprints that this recipe or release would not make."""


class StoreError(Error):
    """The database failed or refused. The batch at hand has no verdicts."""


class StoreUnavailable(StoreError):
    """The database is away or busy, so the same call may work later."""


def damaged() -> StoreError:
    return StoreError("an entry of the keyspace is damaged: restore the database from a backup")
