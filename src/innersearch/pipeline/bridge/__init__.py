"""What we take from Snakemake: its command line, its plan, and the moments of a run."""
