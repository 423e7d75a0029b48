"""The format that each ending of a model file's name stands for."""

from services.vocabulary import FORMATS

SUFFIXES = {
    **{f".{name}": name for name in FORMATS},
    **{".yml": "yaml", ".tsv": "csv", ".dnet": "dne", ".oobn": "net"},
    **dict.fromkeys((".xml", ".bifxml", ".xbif"), "xmlbif"),
}
