"""Measurements beside other programs. docs/benchmarks.md has the method and the figures."""
