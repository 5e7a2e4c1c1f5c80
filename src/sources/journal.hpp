// The notes that a watcher keeps of the paths that programs use. They are on disk, so that they
// outlive a crash. Each is "KIND STAMP PATH" and a NUL. python/convcheck_adapter/files.py writes
// some too.
#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

namespace convcheck {

enum class NoteKind {
  read,
  seen,    // It was only looked for, or listed.
  made,    // It was written anew, so what is read there is no input.
  folder,  // It was made empty, so what is not found there is no input.
  system,  // The program says that this folder is part of its installation.
};

std::string note_text(NoteKind kind, std::string_view stamp, std::string_view path);

// Does nothing if there is no journal. One that cannot take the notes is removed, since it would
// mislead.
void add_notes(const std::filesystem::path& journal, std::string_view notes);
void discard_journal(const std::filesystem::path& journal);

struct Notes {
  std::map<std::string, std::string> stamps;  // Of each input; unsteady if it had several.
  std::set<std::string, std::less<>> made;
  std::map<std::string, std::string> stamps_once_made;  // Of what was made, and then read.
  std::vector<std::string> system_folders;
};

// Nothing if there is no journal, as when nothing could be watched.
std::optional<Notes> read_journal(const std::filesystem::path& journal);

// The journal of a process that serves one row after another. What it notes before the first row
// counts for them all.
class SharedJournal {
 public:
  // `path` is what a watcher writes to. It is a link to the present row's own file.
  explicit SharedJournal(std::filesystem::path path);
  const std::filesystem::path& path() const { return path_; }

  void begin_row(const std::filesystem::path& journal) const;

 private:
  std::filesystem::path first_part() const;
  void lead_to(const std::filesystem::path& journal) const;

  std::filesystem::path path_;
};

}  // namespace convcheck
