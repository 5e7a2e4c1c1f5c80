# Save as .github/workflows/convcheck.yml, and make the job "gate" a required check.
# It expects convcheck on each runner's PATH, cases in cases/, and the policy in ci/policy.json.
# The gate's runner also needs git, curl and jq.
name: convcheck

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

defaults:
  run:
    shell: bash # Turns on pipefail.

jobs:
  run:
    strategy:
      fail-fast: false
      matrix:
        gpu: [h100, a100]
        shard: [1, 2]
    runs-on: [self-hosted, "gpu-${{ matrix.gpu }}"]
    env:
      GPU: ${{ matrix.gpu }}
      SHARD: ${{ matrix.shard }}
      # With the attempt in the name, a retry cannot overwrite a failure.
      NAME: ledger-${{ matrix.gpu }}-${{ matrix.shard }}-${{ github.run_attempt }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # Whether UNVERIFIED rows are acceptable is the gate's decision.
      - run: >-
          convcheck run cases/ --device cpu --device cuda --runner "$GPU" --shard "$SHARD/2"
          --allow-unverified --ledger "$RUNNER_TEMP/$NAME.json"
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: ${{ env.NAME }}
          path: ${{ runner.temp }}/${{ env.NAME }}.json
          if-no-files-found: error

  gate:
    needs: run
    if: always() # A required check that is skipped counts as passed.
    runs-on: self-hosted # It needs no GPU.
    permissions:
      actions: read
      contents: read
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 2 # The merge commit's first parent is the target branch.
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          pattern: ledger-*
          merge-multiple: true
          path: ${{ runner.temp }}/ledgers
      - run: convcheck merge "$RUNNER_TEMP"/ledgers/*.json --ledger out/ledger.json

      # The policy and the baseline come from the target branch, where this change cannot edit them.
      - id: base
        if: github.event_name == 'pull_request'
        env:
          TOKEN: ${{ github.token }}
        run: |
          base=$(git rev-parse HEAD^1)
          git show "$base:ci/policy.json" > "$RUNNER_TEMP/policy.json"
          runs=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/actions/workflows/convcheck.yml/runs
          id=$(curl --fail --silent --show-error --location --header "Authorization: Bearer $TOKEN" \
            "$runs?event=push&head_sha=$base" | jq '.workflow_runs[0].id // empty')
          echo "run=${id:?the target branch has no run yet}" >> "$GITHUB_OUTPUT"
      - if: github.event_name == 'pull_request'
        uses: actions/download-artifact@v4
        with:
          name: convcheck
          run-id: ${{ steps.base.outputs.run }}
          github-token: ${{ github.token }}
          path: ${{ runner.temp }}/base

      - name: Gate
        run: |
          options=(--policy ci/policy.json)
          if [[ $GITHUB_EVENT_NAME == pull_request ]]; then
            options=(--policy "$RUNNER_TEMP/policy.json" --baseline "$RUNNER_TEMP/base/ledger.json")
          fi
          convcheck gate out/ledger.json "${options[@]}" --cases cases/ \
            --commit "$GITHUB_SHA" --ci-run "$GITHUB_RUN_ID" --format markdown --output out/gate.md
      - name: Require that every run job succeeded
        if: needs.run.result != 'success'
        run: exit 1

      - name: Summarise the gate
        if: always()
        run: cat out/gate.md >> "$GITHUB_STEP_SUMMARY"
      - name: Report
        if: always()
        run: |
          convcheck report out/ledger.json --format markdown >> "$GITHUB_STEP_SUMMARY"
          convcheck report out/ledger.json --format html --output out/report.html
      - if: always()
        uses: actions/upload-artifact@v4
        with:
          name: convcheck
          path: out/
          if-no-files-found: error
          overwrite: true
