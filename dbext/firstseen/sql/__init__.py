"""Dedup inside the database: SQL functions, indexed search and views."""
