"""Photos and lots: ingestion, storage, tiles, the editor page and presence."""
