"""What runs away from the operation."""
