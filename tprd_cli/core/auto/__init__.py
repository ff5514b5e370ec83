"""The automatic model: a few processes, weighed by one measure of evidence."""
