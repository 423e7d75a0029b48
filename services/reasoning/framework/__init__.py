"""The Hypothesis Management Framework: models as a matrix of hypotheses and indicators."""
