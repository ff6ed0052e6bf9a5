"""The workflow from assignment to approval, comments and quarantine finds."""
