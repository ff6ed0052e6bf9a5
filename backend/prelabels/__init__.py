"""Model inference on a project's photos: pre-label jobs, and interactive clicks, text prompts and previews."""
