"""Shared by the plants and seedlings recipes: colour segmentation of vegetation, and outlining of plants."""
