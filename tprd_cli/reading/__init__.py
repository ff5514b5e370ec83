"""A file or a frame becomes typed columns with their line numbers."""
