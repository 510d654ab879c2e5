"""Drop exact and near-duplicate documents against a keyspace in SQLite or Postgres."""
