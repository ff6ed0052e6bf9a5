from django.apps import AppConfig


class CoreConfig(AppConfig):
    name = "backend.core"
    label = "live"  # stored in the table name and in the migration history
