"""A trained model: what it has counted and seen, and the answers that it gives."""
