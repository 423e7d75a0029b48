"""Weighbridge: which forensic test is worth doing next."""

__version__ = "0.1.0"
