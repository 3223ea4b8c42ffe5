# Every setting of the workflow. `[paper]` marks a value that the paper states; the rest are ours.
# The file is read as YAML 1.2, so 1e-3 is a number. A single value may stand for a list, and a
# list is sorted. Each stage's settings.py, in src/innersearch/experiments/, has the limits.

use: paper # the variant or grid to run, or a list of them
seeds: [0]

# A run whose estimate is above one of these is refused before it starts.
max_grid_jobs: 2000 # of training, one for each cell, seed and size
max_days: 14 # of the whole run, on the cores that it has
max_memory_gb: null # of one job; null means this machine's memory

# Figure 1, left: the constructed DFS controller
sweep:
  branching: 4 # [paper] children of each inner node
  levels: 4 # [paper] its "depth 4", which gives 85 nodes
  samples: 30 # [paper] reward assignments
  gap: 1 # [paper] between siblings' rewards
  dimension: 64 # d, of an embedding
  epsilon: 0.25 # the most that two embeddings may overlap
  # Operator norms of the score matrices, closest together where recovery steps up
  lambda_b: [4, 8, 12, 16, 18, 20, 22, 24, 24.5, 25, 26, 28, 30, 31, 32, 36, 40, 45, 50, 55, 60]

# Figure 1, right: the trained controller
train:
  problem: dfs # [paper] The model learns this search, which is dfs or greedy.
  gap: 1 # Siblings' rewards lie this far apart. It may be from 1e-6 to 1e6.
  branching: 3 # [paper] children of each inner node
  levels: 4 # [paper] 40 nodes
  sizes: [16, 32, 64, 128, 256, 512, 1024] # training trees; the paper gives the ends
  dimension: 16 # d, of an embedding
  epsilon: 0.375 # the most that two embeddings may overlap
  test_trees: 64 # held out, and scored on every step
  passes: 1 # over all prefixes of the training trees
  batch_size: 32 # prefixes
  learning_rate: 0.005 # at its peak
  optimiser: muon # or adamw; it trains the hidden matrices, and AdamW the rest
  weight_decay: 0 # decoupled, on the hidden matrices
  layers: 2 # of attention
  heads: 2 # in a layer
  ffn_width: 128 # hidden units
  device: cpu # of all training; or cuda, cuda:1, mps, xpu

# Appendix E: greedy search against DFS
separation:
  zetas: [0.1, 0.25, 0.4] # the chance of a wrong ranking near the leaves
  depths: [2, 4, 8, 16, 32, 64, 128, 256, 512, 1024] # edges from the root to a leaf
  trials: 1000 # trees for each point

# The experiments behind claims.csv
claims:
  trees: 1000 # irregular ones, for each of Problems I and II
  generated_trees: 200 # for Problem III
  max_nodes: 40 # of such a tree
  decades: 4 # over which the audit varies each bound
  lambda_b: [10, 15, 20, 25, 30, 40, 50, 60, 70, 80] # for the error on thoughts
  tuning_steps: 100000 # of gradient descent on each head's temperature
  dictionary_trials: 200 # draws at each point of Lemma A.1's table
  minimiser_sizes: [1, 8, 64, 512] # N, for models of the paper's class on each problem
  minimiser_sets: 5 # training sets for each N
  minimiser_steps: 1500 # for each start of such a model
  minimiser_trees: 200 # at most; the population has 125
  noisy_depths: [2, 4, 8, 16, 32, 64] # at which Transformers walk Appendix E's trees
  noisy_trees: 100 # for each depth and zeta

# Tree sizes for the timings
benchmarks:
  dense: [21, 43, 85, 171] # the literal evaluation; 85 gives the unit
  prefixes: [21, 85, 171, 341] # the engine, on all prefixes of a walk
  closed_loop: [85, 341, 1365, 5461] # the engine, on its own outputs
  causal: [85, 341, 1365, 5461, 21845] # the causal controller
  trained: [85, 341, 1024] # the stored model of the discovery stage
  explore: [500, 1000, 2000, 4000]
  peers: [85, 341] # the compiled Llama, in transformers and llama.cpp
  radius: [5, 21, 85, 341, 1365] # for the smallest exact score radius
  repeats: 100 # of a training step, and of a walk that `evaluate` judges

# Greedy search against DFS on the Game of 24
game24:
  puzzles: 100 # drawn from the 1,362 that have an answer

# Beyond the paper: training on small trees, and testing on others
generalisation:
  max_children: 8 # in the trees that the tied model's shifts start from
  trees: 100 # for each shift
  sizes: [4, 8, 12, 16, 32, 64, 128, 256] # of the prompts on which the Llamas are compared
  prompts: 40 # of each size
  stock_steps: 24000 # batches of 32 prompts for the stock Llama
  stock_rates: [0.003, 0.01, 0.03] # each is tried for a twelfth as long, and validation chooses

# Models of the paper's class, trained on trees of at most 10 nodes and tested on others
discovery:
  # The most batches for each problem, over all attempts
  greedy_steps: 6000
  dfs_steps: 20000
  implicit_steps: 24000
  best_first_steps: 20000
  proved_steps: 40000 # for each model that is trained until it is proved
  learning_rate: 0.005 # at its peak; the language model takes up to 4 times it
  weight_decay: 0.05 # decoupled, on the layers' matrices
  score_noise: 1 # the deviation of the noise on attention scores in training
  # Nodes of each problem's test trees
  greedy_sizes: [64, 256]
  dfs_sizes: [64, 256, 1024]
  implicit_sizes: [12, 64]
  best_first_sizes: [64]
  children: [30, 64] # of the widest family in DFS's wide test trees
  trees: 100 # for each row; most worst-case rows get more, and DFS fewer from 1,024 nodes on

# What Figure 1, right, depends on: a model for each combination of these values of `train`
sensitivity:
  optimisers: [adamw, muon]
  passes: [1, 4]
  layers: [1, 2]
  dimensions: [16, 32]
  sizes: [16, 32, 64, 128, 256]

# A grid makes a variant for each combination of some settings. docs/workflow.md has an example.
grids: {}

# A variant overrides some of the settings above, and has its own results/ and figures/ folders.
variants:
  paper: {}
  smoke: # everything at toy size
    sweep: {branching: 2, levels: 3, samples: 3, dimension: 32, lambda_b: [5, 15, 25, 40]}
    train: {levels: 3, sizes: [4, 16], test_trees: 4}
    separation: {zetas: [0.1, 0.4], depths: [2, 8, 32], trials: 100}
    claims:
      trees: 10
      generated_trees: 5
      max_nodes: 8
      decades: 2
      lambda_b: [10, 30, 60]
      tuning_steps: 100
      dictionary_trials: 4
      minimiser_sizes: [2]
      minimiser_sets: 2
      minimiser_steps: 2
      minimiser_trees: 4
      noisy_depths: [2, 12]
      noisy_trees: 4
    benchmarks:
      dense: [5]
      prefixes: [5]
      closed_loop: [5]
      causal: [5, 21]
      trained: [5]
      explore: [5]
      peers: [5]
      radius: [5, 21]
      repeats: 2
    game24: {puzzles: 2}
    generalisation: {trees: 3, sizes: [4, 8], prompts: 3, stock_steps: 6, stock_rates: [0.01, 0.03]}
    discovery:
      greedy_steps: 20
      dfs_steps: 10
      implicit_steps: 10
      best_first_steps: 10
      proved_steps: 4
      greedy_sizes: [8]
      dfs_sizes: [8]
      implicit_sizes: [6]
      best_first_sizes: [6]
      children: [6]
      trees: 2
    sensitivity: {optimisers: [muon], passes: [1, 4], layers: [1], dimensions: [16], sizes: [4]}
