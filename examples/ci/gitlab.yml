# Save as .gitlab-ci.yml, and turn on "Pipelines must succeed".
# It expects convcheck on each runner's PATH, cases in cases/, and the policy in ci/policy.json.
# The gate's runner also needs git and curl, and the project its package registry.
workflow:
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH

stages: [run, gate]

run:
  stage: run
  parallel:
    matrix:
      - GPU: [h100, a100]
        SHARD: ["1", "2"]
  tags: [$GPU]
  script:
    # Whether UNVERIFIED rows are acceptable is the gate's decision.
    - >-
      convcheck run cases/ --device cpu --device cuda --runner "$GPU" --shard "$SHARD/2"
      --allow-unverified --ledger "ledgers/$GPU-$SHARD.json"
  artifacts:
    when: always
    paths: [ledgers/]

gate:
  stage: gate
  when: always
  script:
    - convcheck merge ledgers/*.json --ledger out/ledger.json
    - convcheck report out/ledger.json --format junit --output out/junit.xml
    - convcheck report out/ledger.json --format html --output out/report.html
    - |
      # Ledgers are kept by commit in the package registry, which a job's token opens on every tier.
      ledgers=$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/convcheck
      registry() { curl --fail --silent --show-error --location --header "JOB-TOKEN: $CI_JOB_TOKEN" "$@"; }
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        # The policy and the baseline come from the target branch, where this change cannot edit them.
        git fetch --depth 1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        git show FETCH_HEAD:ci/policy.json > target-policy.json
        # The commit that this pipeline builds on. A later one may have cases that this change never had.
        base=${CI_MERGE_REQUEST_TARGET_BRANCH_SHA:-$CI_MERGE_REQUEST_DIFF_BASE_SHA}
        registry --output baseline.json "$ledgers/$base/ledger.json" ||
          { echo "No ledger for $base: wait for its pipeline, or rebase." >&2; exit 2; }
        set -- --policy target-policy.json --baseline baseline.json
      else
        registry --upload-file out/ledger.json "$ledgers/$CI_COMMIT_SHA/ledger.json"
        set -- --policy ci/policy.json
      fi
      convcheck gate out/ledger.json "$@" --cases cases/ --commit "$CI_COMMIT_SHA" --ci-run "$CI_PIPELINE_ID"
  artifacts:
    when: always
    paths: [out/]
    reports:
      junit: out/junit.xml
