# ./run everything --profile profiles/slurm --config 'seeds=[0,1,2]'
executor: slurm
jobs: 100
latency-wait: 30
rerun-incomplete: true
# These two suit a cluster without accounting. With it, remove them and set slurm_account below.
slurm-status-command: squeue
slurm-no-account: true
slurm-init-seconds-before-status-checks: 5

# Megabytes and minutes, with room to spare at the default settings. Every job takes one core.
set-resources:
  sweep_trees: &small {mem_mb: 1000, runtime: 10}
  sweep_dictionary: *small
  test_trees: *small
  training_trees: *small
  training_dictionary: *small
  sweep_table: *small
  separation_table: *small
  learning_table: *small
  summary_table: *small
  figure1: *small
  separation_figure: *small
  train_model: &large {mem_mb: 3000, runtime: 30}
  converge_model: *large
  rollouts_table: *large
  audit_table: *large
  walks_table: *small
  thoughts_table: *small
  tuning_table: *small
  lemma_table: *small
  convergence_table: *small
  claims_table: *small
  convergence_figure: *small
  theorems_figure: *small
  attention_table: *small
  heads_figure: *small
  timings_table: *large
  radius_table: *large
  benchmarks_figure: *small
  game24_table: *large
  game24_figure: *small
  general_model: &long {mem_mb: 2000, runtime: 60}
  ordinary_model: *long
  shifts_table: *large
  generalisation_table: *small
  roles_table: *large
  generalisation_figure: *small
  roles_figure: *small
set-threads:
  timings_table: 1
