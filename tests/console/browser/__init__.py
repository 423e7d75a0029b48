"""A package, so that its modules can share one running service and one browser."""
