# ./run everything --profile profiles/slurm --config 'seeds=[0,1,2]'
executor: slurm
jobs: 100
latency-wait: 30
# These two suit a cluster without accounting. With it, remove them and set slurm_account below.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5

# Megabytes and minutes, with room to spare at the default settings. Every job takes one core.
default-resources:
  mem_mb: 1000
  runtime: 10
set-resources:
  audit_table: {mem_mb: 3000, runtime: 30}
  converge_model: {mem_mb: 3000, runtime: 30}
  discovered_model: {mem_mb: 2000, runtime: 60}
  discovery_part: {mem_mb: 2000, runtime: 60}
  game24_table: {mem_mb: 3000, runtime: 30}
  general_model: {mem_mb: 2000, runtime: 60}
  minimiser_row: {mem_mb: 2000, runtime: 30}
  noisy_walks_table: {mem_mb: 2000, runtime: 30}
  ordinary_model: {mem_mb: 2000, runtime: 60}
  peers_table: {mem_mb: 3000, runtime: 30}
  radius_table: {mem_mb: 3000, runtime: 30}
  roles_table: {mem_mb: 3000, runtime: 30}
  rollouts_table: {mem_mb: 3000, runtime: 30}
  shifts_table: {mem_mb: 3000, runtime: 30}
  timings_table: {mem_mb: 3000, runtime: 30}
  train_model: {mem_mb: 3000, runtime: 30}
set-threads:
  peers_table: 1
  timings_table: 1
