"""Numbers as people should read them."""


def percent(probability: float) -> str:
    """Never shows 0% or 100% for anything but exactly that."""
    if probability in (0, 1):
        return f"{probability:.0%}"
    if probability < 0.001:
        return f"{probability * 100:.2g}%"
    for places in (1, 2, 3, 4):
        text = f"{probability:.{places}%}"
        if not text.startswith("100"):
            return text
    return ">99.9999%"


def percent_in_doubt(probability: float) -> str:
    """For one that is not known to be certain, though as a float it may have rounded to 1."""
    return percent(min(probability, 1 - 1e-15))


def percents(distribution: dict[str, float]) -> dict[str, str]:
    """A float rounds to 1 long before its rivals reach 0; only they can tell if it is certain."""
    certain = sum(probability > 0 for probability in distribution.values()) == 1
    word = percent if certain else percent_in_doubt
    return {state: word(probability) for state, probability in distribution.items()}
