title: fairrepro
author: The fairrepro authors
copyright: "2027"
# Both keys are needed: the first misses folders that start with a dot, such as .venv.
only_build_toc_files: true
exclude_patterns: [".*", "**/.*", _build, runs]
# `fairrepro book` turns this off, as it has already run the notebooks through papermill.
execute:
  execute_notebooks: force
  timeout: -1
sphinx:
  # Without this, html_theme_options would replace the launch buttons' options.
  recursive_update: true
  extra_extensions: [sphinx.ext.autodoc, fairrepro.site.sphinx_extension]
  config:
    myst_heading_anchors: 3
    myst_enable_extensions: [colon_fence, deflist, dollarmath]
    default_role: literal
    autodoc_typehints: none
    nb_output_stderr: remove
    nb_merge_streams: true
    nb_render_markdown_format: myst
    nb_code_prompt_show: Show the code
    nb_code_prompt_hide: Hide the code
    html_static_path: [book/_static]
    html_css_files: [custom.css]
    html_theme_options:
      # The theme's default adds a second search button and disables the chapter list on phones.
      navbar_persistent: []
