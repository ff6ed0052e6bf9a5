"""The dashboard and the lot reports."""
