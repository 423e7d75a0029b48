"""Working on the documents of models: editing, comparing, merging and repeating."""
