"""The file runner: source, formats (lines, arrays, tables), runner, output."""
