"""One module for each command. `cli` imports only the one that was asked for."""
