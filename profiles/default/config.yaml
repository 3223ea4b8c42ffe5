# Snakemake finds this file by itself, so that a bare `snakemake` works.
cores: all
# The default scheduler starts a solver for every choice, which costs more than it saves here.
scheduler: greedy
# The Snakefile takes locks of its own, which do not outlive a crash.
nolock: true
