"""Tables of any format as typed columns."""
