"""Projects, members, classes and permissions."""
