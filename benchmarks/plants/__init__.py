"""Drawn trays and seedling rows, and the plant papers' ablations on them."""
