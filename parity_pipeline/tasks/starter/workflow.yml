name: parity

on: [push, pull_request]

permissions:
  contents: read

jobs:
  parity:
    runs-on: ubuntu-latest
    env:
      # What pip installs: a git URL (git+https://...) or a wheel's path in this repository.
      PARITY_SOURCE: ${{ vars.PARITY_SOURCE || 'GIT_URL' }}
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install parity-pipeline
        run: pip install "${PARITY_SOURCE:?set the repository variable PARITY_SOURCE to the git URL or wheel of parity-pipeline}"
      # Your own pairs need prices: name committed ones in parity.toml, or run `parity refresh` first.
      - name: Check the pairs
        run: parity check --out parity-report
      - name: Add the report to the job summary
        if: ${{ !cancelled() && hashFiles('parity-report/report.md') != '' }}
        run: cat parity-report/report.md >> "$GITHUB_STEP_SUMMARY"
      - name: Publish the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: parity-report
          path: parity-report
