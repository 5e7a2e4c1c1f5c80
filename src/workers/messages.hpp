// What the scheduler and its workers say to each other.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ledger/ledger.hpp"
#include "sources/file_state.hpp"
#include "support/channel.hpp"

namespace convcheck {

enum class Tag {
  garbled,
  // To a worker. `jobs` are a module's.
  build,
  run,     // From the job at `position` on; `text` names the artifact in the scratch folder.
  chosen,  // `devices` are the run's, for a worker that has discovered some.
  // From a worker.
  discovered,     // `devices`, or why there is none in `text`.
  ready,          // It can take work.
  pattern_fault,  // Of the job at `position`.
  inputs,         // `files` went into the build of `jobs`. There are none if that is not known.
  built,          // `text` names the artifact in the scratch folder.
  build_failed,   // `text` is the compiler's message.
  loaded,
  partial_row,  // The next job's `row` so far, whose findings stand if the worker is lost.
  verdict,      // The next job's `row` before its diagnosis, which stands if that is lost.
  row,          // The next job's `row`, with the `seconds` of its sweep.
  last_row,     // Likewise, but the worker may be damaged, and is to be replaced.
  no_scratch,   // The temporary folder is full or unusable; `text` says how.
  unavailable,  // The machine cannot do what was asked; `text` says why.
};

struct Message {
  Tag tag = Tag::garbled;
  std::string text;
  std::vector<size_t> jobs;
  size_t position = 0;
  double seconds = 0;
  std::optional<Row> row;
  std::optional<FileStates> files;
  std::vector<DeviceEntry> devices;
};

void send(const Channel& channel, const Message& message);

// As Channel's functions of these names.
std::optional<Message> take(Channel& channel);
std::optional<Message> receive(Channel& channel);

// Runs `action`. If it throws, this reports the cause to the scheduler, and returns false.
bool attempt(const Channel& channel, const std::function<void()>& action);

}  // namespace convcheck
