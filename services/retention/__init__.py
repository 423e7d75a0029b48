"""How long cases are kept: legal holds, the retention period, and erasure."""
