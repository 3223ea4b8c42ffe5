# conda env create --file environment.yml && conda activate innersearch && ./run
name: innersearch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu=2.13.0 # as in constraints.txt
  - pip
  # pyproject.toml lists the rest, and Snakemake is not on conda-forge.
  - pip:
      - --constraint constraints.txt
      - --editable .[test,llama]
