"""A batch under the lock: catch up, decide, append."""
