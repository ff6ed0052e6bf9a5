"""Trait measurements of objects, and outlier detection within a class."""
