# conda env create -f environment.yml, from this folder
name: transformer-notebooks
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.13 # an older one may misread a folder's Chinese name on Windows
  - pip
  - pip:
      # On Linux, PyPI's torch brings CUDA. For the CPU build, see docs/setup.md.
      - -r requirements.txt
      - -e .
