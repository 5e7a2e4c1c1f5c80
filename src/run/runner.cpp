#include "run/runner.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "cases/arch.hpp"
#include "inputs/calls.hpp"
#include "judge/known_failures.hpp"
#include "ledger/incomplete.hpp"
#include "ledger/io.hpp"
#include "ledger/order.hpp"
#include "ledger/shard.hpp"
#include "plan/self_test.hpp"
#include "run/commit.hpp"
#include "run/progress.hpp"
#include "run/replay.hpp"
#include "run/source_record.hpp"
#include "run/two_builds.hpp"
#include "strictness/record.hpp"
#include "support/error.hpp"
#include "support/file_kind.hpp"
#include "support/files.hpp"
#include "workers/device_worker.hpp"
#include "workers/messages.hpp"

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

std::string usual_runner_name(const std::vector<DeviceEntry>& devices) {
  std::set<std::string> models;
  for (const DeviceEntry& device : devices) {
    if (traits_of(device.kind).is_known_by_model && device.unusable.empty())
      models.insert(device.model);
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

RunContext Runner::make_context(std::vector<const Case*> cases, InputLevel inputs,
                                const std::filesystem::path& scratch) {
  // On a hit, ccache would not look for the headers that the compiler does.
  setenv("CCACHE_DISABLE", "1", 1);
  if (!toolchain_) toolchain_ = find_toolchain(options_.toolkit);
  std::vector<std::string> tool_folders = installation_folders(*toolchain_);
  tool_folders.push_back(scratch);
  UsersFiles users_files(cases, tool_folders);
  RunContext context{
      options_,           *toolchain_, std::move(cases),      load_self_tests(scratch),
      passed_self_tests_, scratch,     std::move(users_files)};
  context.options.asked.inputs = inputs;
  return context;
}

Discoverers Runner::start_discovery(const RunContext& context) {
  Discoverers discoverers;
  for (const DeviceKind kind : device_kinds) {
    if (found_.contains(kind) || !is_wanted(kind, options_.asked.devices)) continue;
    if (backend_for(kind).traits().has_driver) {
      discoverers[kind] = std::make_unique<Child>(
          [&](Channel& channel) { discover_and_serve(channel, context, kind); });
    } else {
      found_[kind] = discover(kind, context.toolchain);
    }
  }
  return discoverers;
}

std::vector<DeviceEntry> Runner::finish_discovery(const RunContext& context,
                                                  Discoverers& discoverers) {
  for (auto& [kind, worker] : discoverers)
    found_[kind] = receive_discovery(worker->channel(), kind);
  std::vector<DeviceEntry> devices =
      choose_devices(options_.asked.devices, found_, context.toolchain);
  for (auto& [kind, worker] : discoverers)
    send(worker->channel(), {.tag = Tag::chosen, .devices = devices});
  return devices;
}

Ledger Runner::run(const std::vector<Case>& cases, InputLevel inputs) {
  std::vector<const Case*> selected = select_cases(cases, options_);
  Ledger ledger{.tool = CONVCHECK_VERSION,
                .commit = options_.commit.empty() ? checked_out_commit() : options_.commit,
                .runner = options_.runner,
                .shard = options_.shard,
                .asked = options_.asked,
                .ci_run = ci_run_id()};
  ledger.asked.inputs = inputs;
  ledger.asked.generator = generator_version;
  if (!options_.ledger.empty()) begin_ledger(ledger, options_.ledger);

  const Interruption interruption;  // First, so that it lets a signal through last.
  const ScratchFolder scratch;
  const RunContext context = make_context(std::move(selected), inputs, scratch.path());
  Discoverers discoverers = start_discovery(context);
  ledger.cases = record_cases(cases);
  Plan plan = make_plan(context, finish_discovery(context, discoverers));
  if (ledger.runner.empty()) ledger.runner = usual_runner_name(plan.devices);

  std::map<const Job*, Row> self_tests;
  for (const Job& job : plan.jobs) {
    if (job.is_self_test)
      self_tests[&job] = {.device = job.row.device, .message = "the run was stopped"};
  }
  SourceRecord sources(context, plan);
  std::string timings = fmt::format("{}\tsweep_seconds\tdiagnosis_seconds\n", timings_start);
  {
    const auto twins = std::ranges::count_if(
        plan.jobs, [](const Job& job) { return job.second_target.has_value(); });
    Progress progress(plan.jobs.size() - self_tests.size() - static_cast<size_t>(twins) / 2);
    std::map<std::pair<const Case*, size_t>, BuiltRow> first_builds;
    const auto record = [&](size_t index, Row row, Timing timing) {
      const Job& job = plan.jobs[index];
      sources.add_row(index, row);
      mark_known_failures(*job.subject_case, plan.devices[job.device], job.level,
                          options_.asked.load, row);
      if (job.is_self_test) {
        self_tests[&job] = std::move(row);
        return;
      }
      row.case_digest = ledger.cases[static_cast<size_t>(job.subject_case - cases.data())].digest;
      timings += fmt::format("{}\t{}\t{:.6f}\t{:.6f}\t{:.6f}\n", row.case_id, row.device,
                             timing.row_seconds, timing.sweep_seconds, timing.diagnosis_seconds);
      if (job.second_target) {
        const Arch arch = job.target.value().arch;
        BuiltRow own{arch_name(arch), std::move(row)};
        const auto [first, is_first] =
            first_builds.try_emplace({job.subject_case, job.device}, own);
        if (is_first) return;
        row = arch.suffix == 0 ? joined_row(own, first->second) : joined_row(first->second, own);
      }
      if (row.status == Status::fail) row.replay = replay_command(job, context.options);
      progress.count(row);
      ledger.results.push_back(std::move(row));
    };
    ledger.complete = execute(context, plan, discoverers, interruption,
                              {std::bind_front(&SourceRecord::add_build, &sources), record});
  }
  if (!options_.ledger.empty()) sources.write(cases, ledger);
  for (const auto& [job, self_test] : self_tests) {
    if (self_test.known) {
      passed_self_tests_.insert(name_of_self_test(*job));
    } else {
      withdraw_passes(self_test, ledger.results);
    }
  }
  self_tests_run_ += self_tests.size();
  ledger.devices = plan.devices;
  put_in_order(ledger);
  if (!options_.ledger.empty()) finish_ledger(ledger, options_.ledger);
  if (!options_.timings.empty()) replace_file(options_.timings, timings);
  return ledger;
}

}  // namespace convcheck
