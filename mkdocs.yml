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
      - class-tables.md
      - photos.md
      - camera-traps.md
      - review.md
      - open-world.md
      - cold-start.md
      - abstention.md
      - search.md
      - python.md
      - tuning.md
  - Methods:
      - szsc.md
      - liad.md
      - methods.md
  - results.md
  - Reference:
      - commands.md
      - data.md
      - api.md
