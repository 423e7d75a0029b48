"""Questions that a worker answers: they pass through Redis, and change nothing stored."""
