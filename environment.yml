# The libraries are listed in pyproject.toml. This adds Python, and Java for METEOR.
name: fairrepro
channels: [conda-forge]
dependencies:
  - python=3.11
  - openjdk
  - pip
  - pip:
      - --editable .
