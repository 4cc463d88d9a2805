"""These modules put verdicts to work on real mail, as a filter, a server or bogofilter."""
