"""Documents to features, a batch at a time. Pure."""
