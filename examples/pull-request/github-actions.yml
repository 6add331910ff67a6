# Copy to .github/workflows/memory-gate.yml, and copy peakmark's scripts/gate-pull-request and
# scripts/post-comment to scripts/. Set the repository variable PEAKMARK_WHEEL to the address of
# peakmark's wheel, or to its path in your repository. Then change the --build line and the suite.
name: memory gate

on: pull_request

permissions:
  contents: read
  pull-requests: write # To post the comment.

concurrency:
  group: memory-gate-${{ github.ref }}
  cancel-in-progress: true

jobs:
  gate:
    runs-on: ubuntu-24.04
    steps:
      # GitHub merges the pull request into its base, so the first parent is the base.
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2
          persist-credentials: false

      - name: Install peakmark
        env:
          PEAKMARK_WHEEL: ${{ vars.PEAKMARK_WHEEL }}
        run: |
          python3 -m venv "$RUNNER_TEMP/peakmark"
          "$RUNNER_TEMP/peakmark/bin/pip" install --no-deps "$PEAKMARK_WHEEL"
          echo "PEAKMARK=$RUNNER_TEMP/peakmark/bin/peakmark" >> "$GITHUB_ENV"

      - name: Measure and compare
        run: scripts/gate-pull-request --build "make" HEAD^ memory.toml

      - name: Show the comparison
        if: ${{ !cancelled() && hashFiles('peakmark-comment.md') }}
        run: cat peakmark-comment.md >> "$GITHUB_STEP_SUMMARY"

      # The token of a fork's pull request may not write.
      - name: Post the comment
        if: >-
          ${{ !cancelled() && hashFiles('peakmark-comment.md')
          && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GITHUB_TOKEN: ${{ github.token }}
          NUMBER: ${{ github.event.number }}
        run: scripts/post-comment "$NUMBER" peakmark-comment.md
