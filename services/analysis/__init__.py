"""The answers that take inference: rankings, advice, plans and explanations."""
