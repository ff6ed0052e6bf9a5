"""The Django project: one small app per subject."""
