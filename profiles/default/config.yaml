# Snakemake finds this file by itself, so that a bare `snakemake` works.
cores: all
# The default scheduler starts a solver for every choice, which costs more than it saves here.
scheduler: greedy
# With these two, the same command goes on after a crash. Our own locks do not outlive one.
nolock: true
rerun-incomplete: true
# Each job's message gives its reason, without the lists of files.
quiet: [host, reason]
