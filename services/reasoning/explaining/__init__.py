"""Why a result is what it is, well enough for disclosure."""
