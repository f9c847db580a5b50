site_name: bayesdoc
site_description: Bayesian decision theory, derived in the docstrings of the library that runs it
# Plain .html addresses work on any static host, and leave the folder playground/ to the playground.
use_directory_urls: false
strict: true
watch: [bayesdoc, theme]
# `make theme` writes these from tests/derivations.
not_in_nav: /checks/
# Stemmers for other languages: never loaded here, and under licences that notices.txt does not hold.
exclude_docs: /assets/javascripts/lunr/

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  custom_dir: theme/overrides
  font: false
  logo: assets/book/logo.svg
  favicon: assets/book/logo.svg
  features:
    - content.code.copy
    - navigation.footer
    - search.highlight
    - toc.integrate
  # playground/view/scheme.ts shares the reader's choice, and relies on this order.
  palette:
    - media: "(prefers-color-scheme)"
      toggle: { icon: material/brightness-auto, name: Switch to light colours }
    - media: "(prefers-color-scheme: light)"
      scheme: default
      primary: custom
      accent: custom
      toggle: { icon: material/brightness-7, name: Switch to dark colours }
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      primary: custom
      accent: custom
      toggle: { icon: material/brightness-4, name: Follow the system's colours }

extra_css: [assets/book/brand.css, assets/book/book.css]
extra_javascript: [assets/book/book.js]

markdown_extensions:
  - admonition
  - attr_list
  - def_list
  - footnotes
  - md_in_html
  - pymdownx.arithmatex: { generic: true }
  - pymdownx.details
  - pymdownx.highlight
  - pymdownx.superfences
  - smarty:
      smart_dashes: false
      smart_ellipses: false
      # Characters, since an entity in a page's title is escaped a second time.
      substitutions:
        { left-single-quote: ‘, right-single-quote: ’, left-double-quote: “, right-double-quote: ” }
  - theme.chapters:Chapters
  - theme.examples:Examples
  - theme.named_equations:NamedEquations
  - theme.unindexed_maths:UnindexedMaths
  - toc: { permalink: true, toc_depth: 3 }

plugins:
  - search:
      # For Zensical's search. Under MkDocs, theme/assets/search.ts finds the words itself.
      # Underscores and dots part words, and each Chinese character is a word.
      separator: '[\s\-_,.:!=\[\]()"`/，、；（）]+|(?=[\u4e00-\u9fff])'
  - autorefs: { resolve_closest: true }
  - mkdocstrings:
      custom_templates: theme/templates
      handlers:
        python:
          paths: [.]
          options:
            extensions: [theme/code_listing.py]
            docstring_style: google
            docstring_options: { returns_multiple_items: false }
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            group_by_category: false
            merge_init_into_class: true
            separate_signature: true
            line_length: 80
            show_bases: false
            show_root_toc_entry: false
            show_root_full_path: false

nav:
  - Home: index.md
  - The course:
      - book/bayes-rule.md
      - book/risk.md
      - book/rules.md
      - book/rejection.md
      - book/gaussian.md
      - book/qdf-to-ldf.md
      - book/bounds.md
      - book/estimation.md
      - book/models.md
      - book/naive-tables.md
      - book/criteria.md
      - book/calibration.md
      - book/case.md
      - teaching.md
  - Playground: playground/index.html
  - Further reading:
      - More on deciding:
          - book/capacity.md
          - book/information.md
          - book/prior-shift.md
          - book/explain.md
          - book/novelty.md
      - Judging on data:
          - book/evaluation.md
          - book/confidence.md
          - book/leave-one-out.md
      - More on Gaussians:
          - book/fisher.md
          - book/missing.md
          - book/gaussian-beliefs.md
          - book/student.md
          - book/predictive.md
      - Other models:
          - book/mixture.md
          - book/kernel.md
          - book/logistic.md
          - book/naive-counts.md
          - book/text.md
          - book/one-parent.md
          - book/neighbours.md
          - book/pool.md
      - How it is computed:
          - book/fitting.md
          - book/scoring.md
          - book/error-methods.md
  - How to:
      - guides/costs.md
      - guides/reject.md
      - guides/clinical.md
      - guides/new-priors.md
      - guides/few-rows.md
      - guides/missing-values.md
      - guides/mixed-table.md
      - guides/text-filter.md
      - guides/large-data.md
      - guides/serving.md
      - guides/coming-from.md
      - guides/scikit-learn.md
  - Look-up:
      - reference/names.md
      - reference/notation.md
      - reference/glossary.md
      - reference/bibliography.md
      - reference/limits.md
      - reference/types.md
      - reference/deciding.md
      - reference/error-rates.md
      - reference/discriminants.md
      - reference/estimation.md
      - reference/classifiers.md
      - reference/estimators.md
      - reference/densities.md
      - reference/datasets.md
      - reference/plot.md
      - reference/plot-numbers.md
      - reference/saving.md
      - checks/index.md
      - benchmarks.md
      - playground.md
      - playground-data.md
      - contributing.md
      - playground-internals.md
      - Licences: notices.txt
