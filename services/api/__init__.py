"""The HTTP API. Routes parse, call and answer; they run no inference and parse no model."""
