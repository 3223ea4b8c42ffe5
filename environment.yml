# conda env create --file environment.yml && conda activate innersearch && ./run
name: innersearch
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu>=2.9
  - pip
  # pyproject.toml lists the rest, and Snakemake is not on conda-forge.
  - pip:
      - --editable .[test]
