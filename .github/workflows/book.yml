# Publishes the book to GitHub Pages. This workflow has not run on GitHub.
# First choose "GitHub Actions" as the source under Settings > Pages.
name: Book
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: pages
jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v6
      - uses: mamba-org/setup-micromamba@v3
      - run: ./run geon-lab book --out build/book
      - uses: actions/upload-pages-artifact@v4
        with:
          path: build/book
  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
