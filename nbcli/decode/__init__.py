"""These modules turn bytes into the text that a reader sees. Nothing here opens a file."""
