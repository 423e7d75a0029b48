"""A model's document: editing it, merging it with others, and compiling it."""
