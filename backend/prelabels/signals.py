from django.dispatch import Signal

ignore_regions_changed = Signal()  # project, photo (None for the project's regions); sent inside the transaction
