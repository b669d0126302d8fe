"""The JIGSAWS benchmark of Ahmidi et al. 2017."""
