load_from:
  - python_module: parity_pipeline.definitions
