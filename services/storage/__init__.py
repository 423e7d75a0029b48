"""SQL, which holds the truth, and Redis, which holds nothing that cannot be rebuilt."""
