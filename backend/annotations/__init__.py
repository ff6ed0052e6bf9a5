"""A photo's objects, the edit log that records every change to them, its history, and class management."""
