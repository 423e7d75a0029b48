"""Exact inference. Nodes and states are integers here; names belong to the layer above.

A question is compiled once: `elimination` orders the variables, `tree` turns the order into a
binary junction tree and its messages, and `program` lays those out in flat arrays. `loops` then
runs the program for each set of findings, and `propagator` is the way in.
"""
