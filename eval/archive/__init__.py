"""A hospital's recordings: their manifests, and the marking of them."""
