"""The shape of everything that goes in or comes out. Nothing here knows any model."""
