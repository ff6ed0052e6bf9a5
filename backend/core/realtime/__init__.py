"""Publishes change events to open pages. The database remains the source of truth."""
