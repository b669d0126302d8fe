"""`rhexis bench`: the time and memory of each command, on inputs that it makes, beside its peers."""
