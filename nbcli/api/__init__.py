"""What the command line and Python programs both call. `nbcli` exports the public names."""
