"""Exact inference. Nodes and states are integers here; names belong to the layer above.

A question is compiled once. `search` looks for a cheap junction `tree`, and `program` lists
that tree's messages and lays them out in flat arrays. `loops` then runs the program for each set of
findings. `propagator` is the way in.
"""
