#!/usr/bin/env bash
# Runs cases/ as a Slurm array, one GPU a task, and exits with the gate's code.
# Start it in a checkout that the nodes share. Arguments go to sbatch, such as --partition=h100.
set -euo pipefail

export SHARDS=${SHARDS:-8}
mkdir -p ledgers
LEDGERS=$(mktemp -d "$PWD/ledgers/run-XXXXXX") # A new folder holds no stale ledger.
COMMIT=$(git rev-parse HEAD)
export LEDGERS COMMIT

# N is given, not taken from the array's size, which is smaller when only some tasks are run again.
tasks=0
sbatch --wait --array="1-$SHARDS" --gpus=1 --output="$LEDGERS/%a.log" "$@" <<'TASK' || tasks=$?
#!/usr/bin/env bash
exec convcheck run cases/ --device cpu --device cuda --runner cluster --commit "$COMMIT" \
  --shard "$SLURM_ARRAY_TASK_ID/$SHARDS" --allow-unverified --ledger "$LEDGERS/$SLURM_ARRAY_TASK_ID.json"
TASK

convcheck report "$LEDGERS"/*.json --format html --output "$LEDGERS/report.html"
convcheck gate "$LEDGERS"/*.json --policy ci/policy.json --cases cases/ --commit "$COMMIT"
exit "$tasks"
