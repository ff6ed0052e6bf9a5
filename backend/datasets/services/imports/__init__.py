"""Imports label files into a project."""
