"""Administration of an installation: backups, health checks and the Server page."""
