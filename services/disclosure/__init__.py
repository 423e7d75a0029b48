"""What leaves the service for others to read or check: the report and the bundle."""
