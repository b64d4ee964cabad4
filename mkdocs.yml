site_name: cosmotension
site_description: Do these datasets agree?
theme:
  name: readthedocs
validation:
  omitted_files: warn
  anchors: warn
markdown_extensions:
  - tables
  - pymdownx.highlight
  - pymdownx.superfences
nav:
  - index.md
  - Comparing:
      - verdict.md
      - calibration.md
      - belonging.md
      - formats.md
      - compare.md
      - evidence.md
      - priors.md
      - location.md
      - reports.md
  - Sampling:
      - studies.md
      - sampler.md
      - run-files.md
  - Cosmology:
      - cosmology.md
      - models.md
      - model-grids.md
      - des.md
  - Lensing:
      - shapes.md
      - clusters.md
      - catalogues.md
      - lensing-methods.md
  - Reference:
      - api.md
      - benchmarks.md
      - architecture.md
