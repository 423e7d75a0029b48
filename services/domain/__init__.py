"""Models, findings, events, cases and answers, with their rules. It does no input or output."""
