# ./run everything --profile profiles/slurm --config 'seeds=[0,1,2]'
executor: slurm
jobs: 100
latency-wait: 30
# These two suit a cluster without accounting. With it, remove them and set slurm_account below.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5

# Each rule states its memory and its time. On a node of its own, a benchmark needs just one core.
set-threads:
  learning_speed_table: 1
  peers_table: 1
  timings_table: 1
