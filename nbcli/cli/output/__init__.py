"""Results as text. `reports` and `drawing` need rich, which only a terminal pays for."""
