# `make site` builds this. The README is the home page, and its tables are the navigation.
site_name: ecsgl
site_dir: build/site
strict: true
use_directory_urls: false
exclude_docs: tools/
extra_css: [site.css]
hooks: [docs/tools/site_hooks.py]
validation:
  omitted_files: warn
  anchors: warn
  unrecognized_links: warn
not_in_nav: source/
theme:
  name: material
  font: false # The site loads nothing from elsewhere.
  features: [content.code.copy, navigation.footer, navigation.sections, search.highlight]
  palette:
    - media: "(prefers-color-scheme: light)"
      primary: blue grey
    - media: "(prefers-color-scheme: dark)"
      primary: blue grey
      scheme: slate
plugins:
  - search:
      separator: '[\s\-.,:()=`]+' # So that "spawn" finds `world.spawn(...)`.
markdown_extensions:
  - attr_list
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true
