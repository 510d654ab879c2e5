"""What is kept in SQLite or Postgres. The SQL is written once, for both."""
