#include "workers/scheduler.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <deque>
#include <list>

#include "workers/builder.hpp"
#include "workers/device_worker.hpp"
#include "workers/messages.hpp"

namespace convcheck {
namespace {

constexpr double start_limit_seconds = 120;
constexpr double build_limit_seconds = 900;
constexpr double row_limit_seconds = 120;
constexpr size_t longest_compiler_message = 4000;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

// The workers of one device, or the builders, and what waits for them.
struct Pool {
  std::optional<size_t> device;
  BackendTraits traits{.takes_a_core = true};
  bool is_interpreted = false;  // Its workers stay, since frameworks are slow to import.
  size_t most_workers = 0;
  size_t unfinished_jobs = 0;
  std::deque<Message> queue;
  std::string trouble;  // Why no worker can be had.
  bool has_started = false;
};

enum class Phase { starting, idle, preparing, running, gone };

struct Worker {
  std::unique_ptr<Child> child;
  Pool* pool = nullptr;
  Phase phase = Phase::idle;
  Message task;
  double since = now();
  std::optional<Row> partial_row;
  std::optional<Message> verdict;  // While it diagnoses that row.
  double checking_seconds = 0;     // What the verdict took.
};

class Scheduler {
 public:
  Scheduler(const RunContext& context, Plan& plan, const Outcomes& outcomes)
      : context_(context),
        plan_(plan),
        outcomes_(outcomes),
        pools_(2 * plan.devices.size()),
        pattern_faults_(plan.jobs.size()),
        unfinished_(plan.jobs.size()) {
    size_pools();
    for (const std::vector<size_t>& jobs : plan.modules)
      builders_.queue.push_back({.tag = Tag::build, .jobs = jobs});
    for (size_t job = 0; job < plan.jobs.size(); ++job) {
      if (!plan.jobs[job].target) finish(job, plan.jobs[job].row);
    }
  }

  Scheduler(const Scheduler&) = delete;
  Scheduler& operator=(const Scheduler&) = delete;

  ~Scheduler() {
    for (const Worker& worker : workers_) worker.child->kill();
  }

  void adopt(std::unique_ptr<Child> child, size_t device) {
    workers_.push_back({std::move(child), &pools_[device], Phase::starting});
  }

  bool run(const Interruption& interruption) {
    while (unfinished_ != 0) {
      for (Pool& pool : pools_) dispatch(pool);
      dispatch(builders_);
      if (unfinished_ != 0 && !listen(interruption)) return false;
    }
    return true;
  }

 private:
  // Each device has a pool, and after all those another for its interpreted subjects.
  size_t pool_index(const Job& job) const {
    return job.device + (is_interpreted(job) ? plan_.devices.size() : 0);
  }

  void size_pools() {
    const auto cores = static_cast<size_t>(context_.options.jobs);
    builders_.most_workers = cores;
    std::vector<size_t> modules(pools_.size());
    for (const std::vector<size_t>& jobs : plan_.modules) {
      const Job& job = plan_.jobs[jobs.front()];
      if (can_run(job) && !job.is_self_test) ++modules[pool_index(job)];
    }
    std::vector<bool> has_sweeps(pools_.size());
    for (const Job& job : plan_.jobs) {
      if (!can_run(job)) continue;
      ++pools_[pool_index(job)].unfinished_jobs;
      if (job.level == InputLevel::exhaustive && is_swept(job) && !job.is_self_test)
        has_sweeps[pool_index(job)] = true;
    }
    for (size_t index = 0; index < pools_.size(); ++index) {
      const size_t device = index % plan_.devices.size();
      const DeviceKind kind = plan_.devices[device].kind;
      const Backend& backend = backend_for(kind);
      Pool& pool = pools_[index];
      pool.is_interpreted = index != device;
      pool.device = device;
      pool.traits = backend.traits();
      pool.most_workers = backend.worker_count({.cores = cores,
                                                .devices = static_cast<size_t>(std::ranges::count(
                                                    plan_.devices, kind, &DeviceEntry::kind)),
                                                .modules = modules[index],
                                                .has_sweeps = has_sweeps[index],
                                                .is_interpreted = pool.is_interpreted});
    }
  }

  template <class Test>
  size_t count_workers(Test test) const {
    return static_cast<size_t>(std::count_if(
        workers_.begin(), workers_.end(),
        [&](const Worker& worker) { return worker.phase != Phase::gone && test(worker); }));
  }

  size_t workers_in(const Pool& pool) const {
    return count_workers([&](const Worker& worker) { return worker.pool == &pool; });
  }

  bool a_core_is_free() const {
    return count_workers([](const Worker& worker) {
             return worker.pool->traits.takes_a_core && worker.phase != Phase::idle;
           }) < static_cast<size_t>(context_.options.jobs);
  }

  Worker& start_worker(Pool& pool) {
    auto child = std::make_unique<Child>([&](Channel& channel) {
      return pool.device ? serve_device(channel, context_, plan_, *pool.device)
                         : serve_builds(channel, context_, plan_);
    });
    return workers_.emplace_back(
        Worker{std::move(child), &pool, pool.traits.has_driver ? Phase::starting : Phase::idle});
  }

  void dispatch(Pool& pool) {
    // A driver is slow to start, so its workers start while the modules are still being built.
    while (pool.traits.has_driver && pool.unfinished_jobs != 0 &&
           workers_in(pool) < pool.most_workers)
      start_worker(pool);
    for (; pool.most_workers == 0 && !pool.queue.empty(); pool.queue.pop_front()) {
      give_up(pool.queue.front(), Reason::device_error, pool.trouble);
    }
    while (!pool.queue.empty() && (!pool.traits.takes_a_core || a_core_is_free())) {
      const auto idle = std::find_if(workers_.begin(), workers_.end(), [&](const Worker& worker) {
        return worker.pool == &pool && worker.phase == Phase::idle;
      });
      if (idle == workers_.end() && workers_in(pool) >= pool.most_workers) return;
      Worker& worker = idle == workers_.end() ? start_worker(pool) : *idle;
      worker.task = std::move(pool.queue.front());
      pool.queue.pop_front();
      enter(worker, Phase::preparing);
      send(worker.child->channel(), worker.task);
    }
  }

  static void enter(Worker& worker, Phase phase) {
    worker.phase = phase;
    worker.since = now();
    if (phase == Phase::gone) worker.child->kill();
  }

  double time_limit(const Worker& worker) const {
    if (worker.phase == Phase::starting) return start_limit_seconds;
    if (worker.phase == Phase::preparing) return build_limit_seconds;
    if (worker.phase != Phase::running) return std::numeric_limits<double>::infinity();
    const Job& job = plan_.jobs[worker.task.jobs[worker.task.position]];
    const double usual =
        is_swept(job) ? worker.pool->traits.sweep_limit_seconds : row_limit_seconds;
    return job.is_self_test ? usual : context_.options.timeout.value_or(usual);
  }

  bool listen(const Interruption& interruption) {
    // A worker with a driver is slow to end, and waiting for that would hold up the others.
    workers_.remove_if([](const Worker& worker) {
      return worker.phase == Phase::gone && !worker.pool->traits.has_driver;
    });
    std::vector<Worker*> live;
    std::vector<pollfd> descriptors;
    double patience = std::numeric_limits<double>::infinity();
    for (Worker& worker : workers_) {
      if (worker.phase == Phase::gone) continue;
      live.push_back(&worker);
      descriptors.push_back({worker.child->channel().socket(), POLLIN});
      descriptors.push_back({worker.child->output_pipe(), POLLIN});
      patience = std::min(patience, worker.since + time_limit(worker) - now());
    }
    if (!interruption.wait(descriptors, patience)) return false;
    for (size_t i = 0; i < live.size(); ++i)
      poll_worker(*live[i], descriptors[2 * i].revents != 0, descriptors[2 * i + 1].revents != 0);
    return true;
  }

  void poll_worker(Worker& worker, bool has_messages, bool has_output) {
    Channel& channel = worker.child->channel();
    if (has_output) worker.child->read_output();
    const bool alive = !has_messages || channel.read_more();
    while (worker.phase != Phase::gone) {
      const std::optional<Message> message = take(channel);
      if (!message) break;
      act_on(worker, *message);
    }
    if (worker.phase == Phase::gone) return;
    if (!alive) {
      blame_and_end(worker, FindingKind::crash, worker.child->end_and_describe());
    } else if (now() > worker.since + time_limit(worker)) {
      blame_and_end(
          worker, FindingKind::timeout,
          fmt::format("no result after {} s{}", time_limit(worker),
                      worker.phase == Phase::running ? "; --timeout sets the limit" : ""));
    }
  }

  void act_on(Worker& worker, const Message& message) {
    switch (message.tag) {
      case Tag::ready: worker.pool->has_started = true; return enter(worker, Phase::idle);
      case Tag::pattern_fault:
        pattern_faults_[worker.task.jobs[message.position]].push_back(
            {.kind = FindingKind::codegen, .message = message.text});
        return;
      case Tag::inputs: return outcomes_.on_build(message.jobs, message.files);
      case Tag::built:
        queue_built_module(worker.task.jobs, message.text);
        // A compiler's memory is given back once there is nothing more to build.
        return enter(worker, builders_.queue.empty() ? Phase::gone : Phase::idle);
      case Tag::build_failed:
        return blame_and_end(worker, FindingKind::build,
                             message.text.substr(0, longest_compiler_message));
      case Tag::loaded: return enter(worker, Phase::running);
      case Tag::partial_row: worker.partial_row = message.row; return;
      case Tag::verdict:
        worker.verdict = message;
        worker.checking_seconds = now() - worker.since;
        return enter(worker, Phase::running);
      case Tag::row:
      case Tag::last_row:
        return take_row(worker, message.row.value(), message.seconds, message.tag == Tag::last_row);
      case Tag::no_scratch:
        give_up(worker.task, Reason::no_scratch,
                message.text + "; TMPDIR names the temporary folder");
        return enter(worker, Phase::gone);
      case Tag::unavailable:
        if (worker.phase == Phase::starting)
          return blame_and_end(worker, FindingKind::crash, message.text);
        give_up(worker.task, worker.pool->device ? Reason::device_error : Reason::no_compiler,
                message.text);
        return enter(worker, Phase::gone);
      case Tag::build:
      case Tag::run:
      case Tag::chosen:
      case Tag::discovered:
      case Tag::garbled: break;
    }
    blame_and_end(worker, FindingKind::crash, "the worker sent a garbled message");
  }

  void queue_built_module(const std::vector<size_t>& jobs, const std::string& artifact) {
    const Job& first = plan_.jobs[jobs.front()];
    if (can_run(first))
      return pools_[pool_index(first)].queue.push_back({Tag::run, artifact, jobs});
    for (const size_t job : jobs) finish(job, plan_.jobs[job].row);
  }

  void take_row(Worker& worker, Row row, double sweep_seconds, bool damaged) {
    Message& task = worker.task;
    const double seconds = now() - worker.since;
    finish(task.jobs[task.position++], std::move(row),
           worker.verdict ? Timing{worker.checking_seconds + seconds, sweep_seconds, seconds}
                          : Timing{seconds, sweep_seconds});
    worker.verdict.reset();
    worker.partial_row.reset();
    const bool has_more = task.position < task.jobs.size();
    if (damaged && has_more) worker.pool->queue.push_front(task);
    // Where a module shares the worker's memory, each gets a new worker.
    const bool retires = damaged || (!has_more && !worker.pool->traits.isolates_modules &&
                                     !worker.pool->is_interpreted);
    enter(worker, retires ? Phase::gone : has_more ? Phase::running : Phase::idle);
  }

  // The worker is of no more use; what it was doing gets the blame.
  void blame_and_end(Worker& worker, FindingKind kind, const std::string& message) {
    const Phase phase = worker.phase;
    const std::vector<size_t> jobs(
        worker.task.jobs.begin() + static_cast<std::ptrdiff_t>(worker.task.position),
        worker.task.jobs.end());
    const auto blamed_row = [&] {
      Row row = worker.partial_row.value_or(plan_.jobs[jobs.front()].row);
      row.findings.push_back({.kind = kind, .message = message});
      return row;
    };
    if (worker.verdict) {
      Row row = worker.verdict->row.value();
      row.diagnosis.push_back({.text = "The diagnosis did not finish: " + message});
      return take_row(worker, std::move(row), worker.verdict->seconds, true);
    }
    if (phase == Phase::running) return take_row(worker, blamed_row(), 0, true);
    enter(worker, Phase::gone);
    if (phase == Phase::starting) return lower_worker_limit(*worker.pool, message);
    if (phase != Phase::preparing) return;
    if (jobs.size() == 1 && kind == FindingKind::build && blames_the_toolkit(message))
      return give_up(worker.task, Reason::no_compiler,
                     "the toolkit is too old for this: " + message);
    if (jobs.size() == 1) return finish(jobs.front(), blamed_row());
    // Halve the module until the case that spoils it stands alone.
    for (const size_t job : jobs) pattern_faults_[job].clear();
    const auto middle = jobs.begin() + static_cast<std::ptrdiff_t>(jobs.size() / 2);
    builders_.queue.push_front({.tag = Tag::build, .jobs = {middle, jobs.end()}});
    builders_.queue.push_front({.tag = Tag::build, .jobs = {jobs.begin(), middle}});
  }

  // A GPU in exclusive mode, or short of memory, takes fewer contexts.
  void lower_worker_limit(Pool& pool, const std::string& trouble) {
    pool.most_workers = std::min(pool.most_workers, workers_in(pool));
    pool.trouble = trouble;
    if (pool.most_workers == 0 && !pool.has_started && !pool.is_interpreted)
      plan_.devices[pool.device.value()].unusable = trouble;
  }

  void give_up(const Message& task, Reason reason, const std::string& why) {
    for (size_t position = task.position; position < task.jobs.size(); ++position) {
      const Job& job = plan_.jobs[task.jobs[position]];
      Row row = job.row;
      if (can_run(job)) {
        row.reason = reason;
        row.message = why;
      }
      finish(task.jobs[position], std::move(row));
    }
  }

  void finish(size_t index, Row row, Timing timing = {}) {
    const Job& job = plan_.jobs[index];
    row.findings.insert(row.findings.end(), pattern_faults_[index].begin(),
                        pattern_faults_[index].end());
    // A row that could not run keeps its reason, so that a known build failure verifies nothing.
    if (!row.findings.empty()) {
      if (row.reason != Reason::none) row.message.clear();
      row.status = Status::fail;
    }
    --unfinished_;
    if (can_run(job)) --pools_[pool_index(job)].unfinished_jobs;
    outcomes_.on_row(index, std::move(row), timing);
  }

  const RunContext& context_;
  Plan& plan_;
  const Outcomes& outcomes_;
  std::vector<Pool> pools_;
  Pool builders_;
  std::list<Worker> workers_;
  std::vector<std::vector<Finding>> pattern_faults_;
  size_t unfinished_;
};

}  // namespace

bool execute(const RunContext& context, Plan& plan, Discoverers& discoverers,
             const Interruption& interruption, const Outcomes& outcomes) {
  Scheduler scheduler(context, plan, outcomes);
  for (auto& [kind, worker] : discoverers) {
    if (const auto device = first_usable(plan.devices, kind))
      scheduler.adopt(std::move(worker), *device);
  }
  discoverers.clear();
  return scheduler.run(interruption);
}

}  // namespace convcheck
