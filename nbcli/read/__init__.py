"""Paths to raw documents. The only layer that reads input files."""
