# Runs an eval suite with a real model, on the pull request's definition and on the base branch's.
# It waits for the reviewers of the `evals` environment, which holds the key. The suite's commands
# run here, so they should read the branch first. A fork gets no key, and its run fails.
name: Evals

on:
  pull_request:
    # A required check must always report: leave `paths` out if you make it one.
    paths: [".claude/**", "evals/**"]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: evals-${{ github.ref }}
  cancel-in-progress: true

jobs:
  run:
    runs-on: ubuntu-latest
    environment: evals
    timeout-minutes: 60
    env:
      SUITE: evals/migrator.eval.yml
      BASE: origin/${{ github.base_ref || github.event.repository.default_branch }}
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false

      - name: Install reaudit and Claude Code
        # Replace OWNER with the account that holds your copy of reaudit, and pin a commit.
        run: |
          pipx install git+https://github.com/OWNER/reaudit
          npm install --global @anthropic-ai/claude-code

      - name: Lint the suite
        run: reaudit eval lint -- "$SUITE"

      - name: Run the old and the new definition
        # It writes the job summary, and fails on a forbidden call, a limit or a regression.
        env:
          ANTHROPIC_API_KEY: ${{ secrets.ANTHROPIC_API_KEY }}
        run: >-
          reaudit eval run --yes --base "$BASE" --repeats 3 --jobs 4 --max-cost 20
          --format html -- "$SUITE" > evals.html

      - name: Keep the results and the page
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: eval-results
          path: |
            **/*.results.json
            evals.html
