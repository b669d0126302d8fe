"""What the methods learn from: each video is decoded once, into a cache on disk."""
