"""What intake remembers about recent posts."""
