"""Labelling a site's own frames: choosing them, the page, and the folder that keeps them."""
