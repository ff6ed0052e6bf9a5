"""The editor's speed in headless Chromium, beside Label Studio's."""
