"""Class suggestions, checks and the gallery. Suggestions and checks are derived data, outside the edit log."""
