"""One reader for files, stills, devices and URLs."""
