"""Pure reasoning about a case: no web, queue or database."""
