"""Background jobs. Their state is stored in the database, and Celery only wakes the workers."""
