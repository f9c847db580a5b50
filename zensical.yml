# For `make zensical`: the same site, from the successor of Material for MkDocs.
INHERIT: mkdocs.yml
site_dir: build/zensical
theme:
  variant: classic
