"""What a focus curve achieves, and what it costs."""
