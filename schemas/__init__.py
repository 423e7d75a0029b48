"""Checks input against the domain's types, with marshmallow."""
