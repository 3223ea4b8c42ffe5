"""What connects the modules to Snakemake."""
