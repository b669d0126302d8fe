"""Models of series in time, which know nothing of the data set."""
