"""Infrastructure for all apps: exceptions, responses, database utilities and real-time events."""
