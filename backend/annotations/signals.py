from django.dispatch import Signal

edit_applied = Signal()  # photo, edit, changes; sent inside the transaction. Validation belongs in validators.py.
undo_started, undo_finished = Signal(), Signal()  # job, batch; sent outside any transaction
