"""Labelled documents to models."""
