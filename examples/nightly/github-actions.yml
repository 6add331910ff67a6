# Copy to .github/workflows/memory.yml, and copy peakmark's scripts/nightly to scripts/nightly.
# Set the repository variables PEAKMARK_URL and PEAKMARK_REF to peakmark's git URL and a commit or
# tag of it. Then change the --build line and the suite's name.
name: memory

on:
  schedule:
    - cron: "17 3 * * *"
  workflow_dispatch:

permissions:
  contents: write # To push the history's branch.

concurrency: memory

jobs:
  nightly:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4

      - name: Install peakmark
        env:
          PEAKMARK_URL: ${{ vars.PEAKMARK_URL }}
          PEAKMARK_REF: ${{ vars.PEAKMARK_REF }}
        run: |
          git clone --quiet "$PEAKMARK_URL" "$RUNNER_TEMP/peakmark"
          cd "$RUNNER_TEMP/peakmark"
          git checkout --quiet "$PEAKMARK_REF"
          scripts/setup demo
          scripts/build
          echo "$PWD/build/bin" >> "$GITHUB_PATH"

      - name: Measure and compare
        run: |
          scripts/nightly --build "make" --branch memory-history \
            "$RUNNER_TEMP/history" memory.toml

      - uses: actions/upload-artifact@v4
        if: always()
        with:
          name: memory-report
          path: peakmark-nightly.html
