"""Weighbridge: which forensic test is worth doing next."""

__version__ = "0.2.0"
