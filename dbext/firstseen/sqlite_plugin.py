"""The sqlite-utils plugin."""
