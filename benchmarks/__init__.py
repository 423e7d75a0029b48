"""Benchmarks. Each gives ratios from one run; `make bench` runs them."""
