# Save as .gitlab-ci.yml, and turn on "Pipelines must succeed".
# It expects convcheck on each runner's PATH, cases in cases/, and the policy in ci/policy.json.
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
      set -- --policy ci/policy.json
      if [ -n "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME" ]; then
        # The policy and the baseline come from the target branch, where this change cannot edit them.
        git fetch --depth 1 origin "$CI_MERGE_REQUEST_TARGET_BRANCH_NAME"
        git show FETCH_HEAD:ci/policy.json > target-policy.json
        curl --fail --location --output baseline.json --header "JOB-TOKEN: $CI_JOB_TOKEN" \
          "$CI_API_V4_URL/projects/$CI_PROJECT_ID/jobs/artifacts/$CI_MERGE_REQUEST_TARGET_BRANCH_NAME/raw/out/ledger.json?job=gate"
        set -- --policy target-policy.json --baseline baseline.json
      fi
      convcheck gate out/ledger.json "$@" --cases cases/ --commit "$CI_COMMIT_SHA" --ci-run "$CI_PIPELINE_ID"
  artifacts:
    when: always
    paths: [out/]
    reports:
      junit: out/junit.xml
