"""Stored models and their revisions, and the mappings from senders' codes onto them."""
