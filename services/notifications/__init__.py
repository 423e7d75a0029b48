"""What changed in a case, and telling subscribers of it."""
