"""Cases: the ledger, the fold from events to state, and assessments."""
