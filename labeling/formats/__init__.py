"""Readers of label files and writers of datasets."""
