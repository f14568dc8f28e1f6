name: Tests
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      # The default build brings 7 GB of CUDA libraries, to a runner with no GPU.
      - name: Install torch's CPU build
        run: |
          python -m venv .venv
          pipx run uv pip install --python .venv --torch-backend cpu torch torchvision
      - run: make test
