"""The maths: arrays in, arrays out. It knows nothing of mail, files or tables."""
