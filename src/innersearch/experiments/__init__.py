"""One module per table. Each runs as a workflow job with `python -m`."""
