"""What the service does with the library and its storage."""
