"""The monitor's processes and the wire between them."""
