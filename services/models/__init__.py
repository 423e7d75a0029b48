"""Stored models: immutable revisions, and the checking of uploads."""
