name: Book
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions: {}
concurrency: pages
jobs:
  build:
    runs-on: ubuntu-latest
    permissions:
      contents: write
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
      - run: make .venv/.ready
      # Colab opens notebooks from a branch, and they must know where to install the project from.
      - name: Publish the notebooks for Colab
        run: |
          .venv/bin/fairrepro link "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" --branch fairrepro-colab
          git -c user.name=github-actions -c user.email=github-actions@users.noreply.github.com \
            commit --all --allow-empty --message "Link the notebooks to this repository"
          git push --force origin HEAD:refs/heads/fairrepro-colab
      - run: make book
      - uses: actions/upload-pages-artifact@v3
        with:
          path: _build/html
  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.pages.outputs.page_url }}
    steps:
      - id: pages
        uses: actions/deploy-pages@v4
