# Copy this file to .github/workflows/. docs/ci.md in the ECET workbook explains the set-up.
name: Regression gate

on:
  pull_request:
    paths: ["eval/**"] # Add the prompts and code that the evaluation depends on. Each run spends money.
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash # This sets pipefail, so `tee` keeps the exit status of `ecet compare`.

env:
  RESULTS: eval/study.toml # Or the spreadsheet that your own evaluation writes.

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.14" # The sandbox for code tasks has no build for 3.15.
      - name: Install
        env:
          ECET_PACKAGE: ${{ vars.ECET_PACKAGE }}
        run: pip install "${ECET_PACKAGE:?Set this repository variable to a path or git+URL}"
      - name: Collect
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }} # Pull requests from forks get no secrets.
        run: ecet collect "$RESULTS"
      - name: Compare
        run: |
          ecet export "$RESULTS" eval/candidate.csv
          ecet compare eval/baseline.csv "$RESULTS" --fail-above 0.2 | tee -a "$GITHUB_STEP_SUMMARY"
      # The ledger holds the prompts and the paid replies. Remove it here if readers of the repository must not see them.
      - uses: actions/upload-artifact@v7
        if: always()
        with:
          name: results
          path: |
            eval/candidate.csv
            eval/study.sqlite*
