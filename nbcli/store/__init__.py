"""Models on disk: the JSON format, its cache, and writes that leave the old file or the new."""
