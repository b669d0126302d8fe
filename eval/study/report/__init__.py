"""A study as files: one page, its predictions, and its settings."""
