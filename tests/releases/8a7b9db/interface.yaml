flags:
  compile: [--gguf, --help, --levels, --nodes]
  diff: [--across-seeds, --error-rate, --help, --json, --plot, --tolerance]
  export: [--causal, --gap, --help, --nodes, --out, --problem, --reward-bound, --weights]
  game24: [--help, --json]
  prompt: [--help, --json, --model]
  reproduce: [--help]
  solve: [--causal, --goal, --help, --html, --json, --policy, --raw-rewards, --weights]
grid: [--config, use=trials, 'grids={trials: {base: smoke, separation: {trials: [20, 30]}}}']
python:
  BestFirst:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  CausalDfs:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  CausalGreedy:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  CausalImplicit:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None', '*branching', '*thought_bound', '*ffn_depth=2']
  Controller:
    members:
      budget: [self]
      diagnose: [self, instance]
      export: [self, path]
      inspect: [self, instance, step, overwrite=None]
      load: [path, policy=None]
      module: [self]
      run: [self, instance, '*project=False', '*until=None', '*step_limit=None', '*overwrite=None']
      without: [self, head]
    parameters: [policy, dictionary=None, weights=None, dtype=<class 'numpy.float64'>]
  Dfs:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  Greedy:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  Head:
    members:
      weights: [self, temperature]
    parameters: [score, writes, margin]
  Implicit:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None', '*branching', '*thought_bound', '*ffn_depth=2']
  ImplicitTree:
    members: {}
    parameters: [front_end, root_thought, root=1]
  InputError:
    members: {}
  Policy:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  Proposal:
    members: {}
    parameters: [thought, node, reward]
  Tree:
    members:
      children: [self, node]
      parent: [self, node]
      reward_bound: null
      root: null
    parameters: [parents, rewards, nodes=None]
  TreePolicy:
    members:
      attention: [self]
      decode: [self, token, dictionary]
      encode: [self, step, dictionary]
      ffns: [self]
      lift: [self, token, step, instance, dictionary]
      max_tokens: null
      memory: [self, instance, dictionary]
      registers: [self]
      reward_shift: null
      stops: [self, instance, step]
      tail: null
      teacher: [self, instance]
      teacher_forced: [self, instance, dictionary]
      weights: [self]
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*score_radius=None']
  explore:
    members: {}
    parameters: [root, expand, '*score=None', '*is_goal=None', '*max_nodes=5000', '*html=None']
  gates:
    members:
      clip: [value, one]
      copy: [value]
      gate: [value, switch, bound]
      gate_symbol: [symbol, switch]
      keep: ['*registers']
      relu: [value]
      round_symbol: [summary, switch, one]
      scale_symbol: [symbol, by, switch, bound, one]
      switch_on: [signal, one]
      unless: [switch, bit]
  match:
    members: {}
    parameters: [source, query]
  solve:
    members: {}
    parameters: [source, '*policy=None', '*causal=False', '*goal=None', '*raw_rewards=False', '*weights=None', '*html=None']
rules: [all, attention_table, audit_table, benchmarks, benchmarks_figure, claims, claims_table, converge_model, convergence_figure, convergence_table, discovered_model, discovery, 
    discovery_budget_part, discovery_figure, discovery_part, discovery_roles_figure, discovery_roles_part, discovery_shifts_table, discovery_table, envelope_table, everything, figure1, figures, game24,
  game24_figure, game24_table, general_model, generalisation, generalisation_figure, generalisation_table, grid, grid_table, heads, heads_figure, learning_table, lemma_table, losses_figure, 
    losses_table, minimiser_row, minimisers_figure, minimisers_table, noisy_walks_figure, noisy_walks_table, ordinary_model, peers_table, radius_table, roles_figure, roles_table, rollouts_table, 
    sensitivity, sensitivity_figure, separation, separation_figure, separation_table, shifts_table, summary, summary_latex, summary_table, sweep, sweep_dictionary, sweep_table, sweep_trees, test_trees,
  theorems_figure, thoughts_table, timings_table, train, train_model, training_dictionary, training_trees, trees, tuning_table, verdicts_latex, verify, walks_table]
run: [--config, use=smoke, 'train={branching: 2, levels: 3, sizes: 4, test_trees: 2, dimension: 12, layers: 1, heads: 1, ffn_width: 8, passes: 200}']
