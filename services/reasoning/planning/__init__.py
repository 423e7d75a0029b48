"""Looking further ahead than one test."""
