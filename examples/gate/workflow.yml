# Copy to .github/workflows/stakes.yml. Put study.toml, and your own questions.csv, at the root.
name: stakes
on:
  pull_request:
  push:
    branches: [main]
  schedule:
    - cron: "0 4 1 * *" # keeps a baseline on hand, as artifacts expire

permissions:
  actions: read
  contents: read

jobs:
  gate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      # Stakes is a line there: git+https://…/stakes.git@COMMIT
      - run: pip install -r requirements.txt

      - name: Evaluate
        # Status 3 is an incomplete run, which the gate fails and explains.
        run: stakes run study.toml --out run --yes || [ $? = 3 ]
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}

      - name: Fetch main's last passing run
        run: |
          last=$(gh run list --workflow stakes.yml --branch main --status success --limit 20 \
            --json databaseId,event --jq 'map(select(.event != "pull_request"))[0].databaseId // empty')
          if [ -n "$last" ]; then
            gh run download "$last" --name stakes-run --dir baseline
          else
            echo "::warning::There is no baseline yet, so this run is held only to its require rules and must_pass rows."
            cp -r run baseline
          fi
        env:
          GH_TOKEN: ${{ github.token }}

      - name: Gate
        run: stakes gate run --baseline baseline --markdown "$GITHUB_STEP_SUMMARY"

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: stakes-run
          path: run
