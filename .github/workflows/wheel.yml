# Builds the portable wheel and tarball, tries them on older systems, and keeps them.
name: wheel

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  wheel:
    runs-on: ubuntu-24.04
    container:
      image: debian:12
      options: --privileged # The tests enter the older systems through namespaces.
    steps:
      - name: Install what the actions need
        run: apt-get update && apt-get install -y --no-install-recommends ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none

      - run: scripts/package
      - run: scripts/setup full
      - run: .venv/bin/python -m pytest --full tests/install/test_portable.py

      - uses: actions/upload-artifact@v4
        with:
          name: peakmark
          path: dist/
          if-no-files-found: error
