"""What runs during the operation."""
