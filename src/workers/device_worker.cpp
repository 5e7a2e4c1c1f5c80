#include "workers/device_worker.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include "sources/journal.hpp"
#include "sources/watch.hpp"
#include "workers/child.hpp"
#include "workers/job_run.hpp"

namespace convcheck {
namespace {

// Longer than any driver takes to start, even with many GPUs and no persistence daemon.
constexpr unsigned discovery_seconds = 120;

// A worker that runs host code serves one module, and has no other thread yet, so it can still be
// traced. Python's fork server is watched already.
bool needs_watching(const Message& request, const Plan& plan) {
  return std::ranges::any_of(request.jobs, [&](size_t index) {
    return is_watched_as_it_runs(plan.jobs[index]) && !is_interpreted(plan.jobs[index]);
  });
}

}  // namespace

void serve_device(Channel& channel, const RunContext& context, const Plan& plan, size_t device) {
  const DeviceEntry& entry = plan.devices[device];
  const Backend& backend = backend_for(entry.kind);
  if (!attempt(channel, [&] { backend.open(entry); })) return;
  if (backend.traits().has_driver) send(channel, {Tag::ready});
  while (const auto request = receive(channel)) {
    std::unique_ptr<Module> module;
    const Job& first = plan.jobs[request->jobs.front()];
    std::optional<SharedJournal> journal;
    const auto load = [&] {
      if (needs_watching(*request, plan)) {
        journal.emplace(context.scratch / fmt::format("worker-{}", getpid()));
        watch_this_process(journal->path(), context.scratch);
      }
      module = backend.load(entry, context.scratch / request->text, first.target.value().artifact,
                            first.code, context.options.jobs);
    };
    if (!attempt(channel, load)) continue;
    send(channel, {Tag::loaded});
    for (size_t position = request->position; position < request->jobs.size(); ++position) {
      const size_t index = request->jobs[position];
      if (journal) journal->begin_row(journal_path(context, index));
      Message outcome = run_job(channel, context, plan, index, {*module, position});
      // The next row must not meet what this one left in a global variable.
      const bool has_more = position + 1 < request->jobs.size();
      if (outcome.tag == Tag::row && has_more && is_users_body(*plan.jobs[index].subject_case) &&
          !module->reset())
        outcome.tag = Tag::last_row;
      send(channel, outcome);
      if (outcome.tag == Tag::last_row) return;
      forget_output();
    }
  }
}

void discover_and_serve(Channel& channel, const RunContext& context, DeviceKind kind) {
  alarm(discovery_seconds);
  Discovery found = discover(kind, context.toolchain);
  alarm(0);
  send(channel,
       {.tag = Tag::discovered, .text = found.trouble, .devices = std::move(found.devices)});
  const std::optional<Message> chosen = receive(channel);
  if (const auto device = chosen ? first_usable(chosen->devices, kind) : std::nullopt)
    serve_device(channel, context, make_plan(context, chosen->devices), *device);
}

Discovery receive_discovery(Channel& channel, DeviceKind kind) {
  const std::optional<Message> message = receive(channel);
  if (message && message->tag == Tag::discovered) return {message->devices, message->text};
  return {.trouble =
              fmt::format("the {} driver crashed or hung as it started", traits_of(kind).noun)};
}

std::optional<size_t> first_usable(const std::vector<DeviceEntry>& devices, DeviceKind kind) {
  for (size_t index = 0; index < devices.size(); ++index) {
    if (devices[index].kind == kind && devices[index].unusable.empty()) return index;
  }
  return std::nullopt;
}

}  // namespace convcheck
