"""Composes random scenes with exact masks, and trains the belt network on them. docs/model.md has the command.

The ranges that the scenes are sampled from are not tuned to a score. Each is set wider than real photos show.
"""
