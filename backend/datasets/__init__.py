"""Label imports and dataset exports."""
