"""Bytes to the text that a reader sees. Pure: nothing here opens a file."""
