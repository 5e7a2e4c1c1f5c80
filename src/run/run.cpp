#include "run/run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "inputs/calls.hpp"
#include "judge/known_failures.hpp"
#include "ledger/incomplete.hpp"
#include "ledger/io.hpp"
#include "ledger/order.hpp"
#include "ledger/shard.hpp"
#include "run/commit.hpp"
#include "run/progress.hpp"
#include "run/replay.hpp"
#include "run/scheduler.hpp"
#include "run/self_test.hpp"
#include "run/worker.hpp"
#include "strictness/record.hpp"
#include "support/error.hpp"
#include "support/file_kind.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string name =
        std::filesystem::absolute(std::filesystem::temp_directory_path() / "convcheck-XXXXXX");
    if (mkdtemp(name.data()) == nullptr) {
      throw InputError(
          fmt::format("{}: error: cannot make a temporary folder: {}", name, std::strerror(errno)));
    }
    path_ = std::filesystem::canonical(name);  // As the watcher will see it.
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

Setting make_setting(const RunOptions& options, std::vector<const Case*> cases,
                     const std::filesystem::path& scratch) {
  // On a hit, ccache would not look for the headers that the compiler does.
  setenv("CCACHE_DISABLE", "1", 1);
  Toolchain toolchain = find_toolchain(options.toolkit);
  std::vector<std::string> tool_folders = installation_folders(toolchain);
  tool_folders.push_back(scratch);
  UsersFiles users_files(cases, tool_folders);
  return {options, std::move(toolchain),  std::move(cases), load_self_tests(scratch),
          scratch, std::move(users_files)};
}

std::string usual_runner_name(const std::vector<DeviceEntry>& devices) {
  std::set<std::string> models;
  for (const DeviceEntry& device : devices) {
    if (device.kind == DeviceKind::cuda && device.unusable.empty()) models.insert(device.model);
  }
  return models.empty() ? "cpu" : fmt::format("{}", fmt::join(models, " + "));
}

}  // namespace

std::vector<const Case*> select_cases(const std::vector<Case>& cases, const RunOptions& options) {
  const std::vector<std::string>& filters = options.asked.filters;
  std::vector<const Case*> selected;
  for (const Case& subject_case : cases) {
    if (matches_filters(filters, subject_case.id)) selected.push_back(&subject_case);
  }
  if (selected.empty()) {
    throw InputError(filters.empty()
                         ? "error: no case selected: the files hold none"
                         : fmt::format("error: no case selected: no id matches \"{}\"\n  help: "
                                       "`convcheck list` prints the ids; "
                                       "* stands for any text",
                                       fmt::join(filters, "\" or \"")));
  }
  std::erase_if(selected, [&](const Case* subject_case) {
    return !in_shard(subject_case->id, options.shard);
  });
  return selected;
}

Ledger run_cases(const std::vector<Case>& cases, const RunOptions& options) {
  std::vector<const Case*> selected = select_cases(cases, options);
  Ledger ledger{.tool = CONVCHECK_VERSION,
                .commit = options.commit.empty() ? checked_out_commit() : options.commit,
                .runner = options.runner,
                .shard = options.shard,
                .asked = options.asked,
                .ci_run = ci_run_id()};
  ledger.asked.generator = generator_version;
  if (!options.ledger.empty()) begin_ledger(ledger, options.ledger);

  const Interruption interruption;  // First, so that it lets a signal through last.
  const ScratchFolder scratch;
  const Setting setting = make_setting(options, std::move(selected), scratch.path());
  std::unique_ptr<Child> scout;
  if (wants_gpus(options.asked.devices)) {
    scout = std::make_unique<Child>([&](Channel& channel) { serve_as_scout(channel, setting); });
  }
  ledger.cases = record_cases(cases);
  const GpuSurvey survey = scout ? receive_survey(scout->channel()) : GpuSurvey{};
  Plan plan = make_plan(setting, choose_devices(options.asked.devices, survey, setting.toolchain));
  if (ledger.runner.empty()) ledger.runner = usual_runner_name(plan.devices);

  std::map<const Job*, Row> self_tests;
  for (const Job& job : plan.jobs) {
    if (job.is_self_test)
      self_tests[&job] = {.device = job.row.device, .message = "the run was stopped"};
  }
  SourceRecord sources(setting, plan);
  std::string timings = fmt::format("{}\tsweep_seconds\tdiagnosis_seconds\n", timings_start);
  {
    Progress progress(plan.jobs.size() - self_tests.size());
    const auto record = [&](const Job& job, Row row, Timing timing) {
      mark_known_failures(*job.subject_case, plan.devices[job.device], job.level,
                          options.asked.load, row);
      if (job.is_self_test) {
        self_tests[&job] = std::move(row);
        return;
      }
      row.case_digest = ledger.cases[static_cast<size_t>(job.subject_case - cases.data())].digest;
      timings += fmt::format("{}\t{}\t{:.6f}\t{:.6f}\t{:.6f}\n", row.case_id, row.device,
                             timing.row_seconds, timing.sweep_seconds, timing.diagnosis_seconds);
      if (row.status == Status::fail) row.replay = replay_command(job, options);
      progress.count(row);
      ledger.results.push_back(std::move(row));
    };
    ledger.complete = execute(setting, plan, std::move(scout), interruption, record, sources);
  }
  if (!options.ledger.empty()) sources.write(cases, ledger);
  for (const auto& [job, self_test] : self_tests) {
    if (!self_test.known) withdraw_passes(self_test, ledger.results);
  }
  ledger.devices = plan.devices;
  put_in_order(ledger);
  if (!options.ledger.empty()) finish_ledger(ledger, options.ledger);
  if (!options.timings.empty()) replace_file(options.timings, timings);
  return ledger;
}

}  // namespace convcheck
