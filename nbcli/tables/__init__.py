"""Tables of any format are read as typed columns, and written back with verdicts."""
