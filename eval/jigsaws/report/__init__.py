"""The benchmark's results, on a page and in the terminal."""
