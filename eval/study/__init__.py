"""Cross-validates skill models on rated videos, reports on them, and fits the one to deploy."""
