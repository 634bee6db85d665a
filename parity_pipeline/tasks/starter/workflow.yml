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
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install parity-pipeline
        run: pip install "${PARITY_SOURCE:?set the repository variable PARITY_SOURCE to the git URL or wheel of parity-pipeline}"
      # Your own pairs need prices: name committed ones in parity.toml, or run `parity refresh` first.
      - name: Check the pairs
        run: parity check --out parity-report
      # This fails where the branch changes a new side's targets. To be told only, add `continue-on-error: true`.
      - name: Check the pairs against the base branch
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        env:
          BASE: ${{ github.base_ref }}
        run: |
          git fetch --depth=1 origin "+refs/heads/$BASE:refs/remotes/origin/$BASE"
          parity check --against "origin/$BASE" --out parity-report/against-base
      - name: Add the reports to the job summary
        if: ${{ !cancelled() && hashFiles('parity-report/report.md') != '' }}
        run: |
          cat parity-report/report.md >> "$GITHUB_STEP_SUMMARY"
          if [ -f parity-report/against-base/report.md ]; then
            { printf '\n# Against the base branch\n\n'; cat parity-report/against-base/report.md; } >> "$GITHUB_STEP_SUMMARY"
          fi
      - name: Publish the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v6
        with:
          name: parity-report
          path: parity-report
