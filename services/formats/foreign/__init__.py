"""The network files of other programs."""
