site_name: zsl_jax
theme:
  name: readthedocs
  highlightjs: false
exclude_docs: "*.py"
hooks: [docs/hooks.py]
validation:
  omitted_files: warn
  anchors: warn
plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            heading_level: 3
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_bases: false
            inherited_members: true
            docstring_options: {warnings: false, returns_multiple_items: false}
nav:
  - index.md
  - Tutorials:
      - Photos: own-data.md
      - Sensors: tutorial-sensors.md
      - Research: tutorial-research.md
  - How to:
      - choosing-a-method.md
      - class-tables.md
      - photos.md
      - camera-traps.md
      - sensors.md
      - names.md
      - review.md
      - open-world.md
      - abstention.md
      - search.md
      - python.md
      - service.md
      - tuning.md
  - Reference:
      - commands.md
      - api.md
      - reference.md
      - data.md
      - words.md
      - model-file.md
      - architecture.md
      - glossary.md
  - Methods:
      - prototypes.md
      - szsc.md
      - retrieval.md
      - competitors.md
  - Measurements:
      - results.md
      - retrieval-results.md
      - performance.md
