"""Updating a model from closed cases."""
