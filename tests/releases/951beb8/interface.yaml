flags:
  compile: [--gguf, --help, --levels, --nodes, --weights]
  dataset: [--count, --help, --names, --nodes, --seed, --teacher]
  diff: [--across-seeds, --error-rate, --help, --json, --plot, --tolerance]
  export: [--causal, --gap, --help, --nodes, --out, --problem, --reward-bound, --weights]
  game24: [--help, --html, --json]
  prompt: [--help, --json, --model, --reward]
  prove: [--gap, --help, --json, --nodes]
  reproduce: [--help]
  score: [--help, --json]
  solve: [--causal, --goal, --help, --html, --json, --policy, --raw-rewards, --reward, --weights]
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
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*branching', '*thought_bound', '*score_radius=None', '*ffn_depth=2']
  Controller:
    members:
      budget: [self]
      diagnose: [self, instance]
      explain: [self, trees=None]
      export: [self, path]
      inspect: [self, instance, step, overwrite=None]
      load: [path, policy=None, '*teacher=None']
      module: [self]
      perturbed: [self, noise=0, bits=None, seed=0]
      run: [self, instance, '*project=False', '*until=None', '*step_limit=None', '*overwrite=None']
      save: [self, path]
      training: null
      without: [self, head, on=None]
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
      check: [self, name]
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
    parameters: ['*nodes', '*dimension', '*reward_bound', '*reward_gap', '*coherence=0.25', '*branching', '*thought_bound', '*score_radius=None', '*ffn_depth=2']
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
  TextModel:
    members: {}
    parameters: [generate]
  Tree:
    members:
      children: [self, node]
      parent: [self, node]
      reward: [self, node]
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
  evaluate:
    members: {}
    parameters: [searcher, trees, '*teacher=None', '*check=True']
  explore:
    members: {}
    parameters: [root, expand, '*score=None', '*is_goal=None', '*max_nodes=5000', '*html=None', '*weights=None']
  find_failure:
    members: {}
    parameters: [controller, '*teacher=None', '*trees=None', '*nodes=12', '*gap=0.1', '*seed=0']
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
  learn:
    members: {}
    parameters: [teacher, '*seed=0', '*trees=None', '*layers=None', '*heads=None', '*steps=None', '*causal=False', '*proved=False', '*watch=None']
  match:
    members: {}
    parameters: [source, query]
  prove:
    members: {}
    parameters: [controller, '*nodes=None', '*gap=0.1']
  random_trees:
    members: {}
    parameters: [count, nodes, '*children=4', '*gap=0.1', '*siblings_only=True', '*levels=None', '*seed=0']
  solve:
    members: {}
    parameters: [source, '*policy=None', '*causal=False', '*goal=None', '*raw_rewards=False', '*weights=None', '*html=None', '*reward=None']
rules: [all, benchmarks, claims, discovery, everything, figure1, figures, game24, generalisation, grid, heads, minimiser_row, peers_table, sensitivity, separation, stock_llama, summary, sweep, 
    sweep_table, sweep_trees, train, train_model, trees, verify]
run: [--config, use=smoke, 'train={branching: 2, levels: 3, sizes: 4, test_trees: 2, dimension: 12, layers: 1, heads: 1, ffn_width: 8, passes: 200}']
