"""The segmentation engine. It imports no Django, and imports torch only when a model runs."""
