"""How long each big job holds SQLite's write lock, and delays an edit in another project."""
