"""Records in; text, Markdown, CSV, LaTeX and figures out."""
