#include "sources/journal.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <array>
#include <set>
#include <sstream>

#include "sources/file_state.hpp"
#include "support/files.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

std::string_view kind_word(NoteKind kind) {
  constexpr std::array words{"read", "seen", "made", "folder", "system"};
  return words.at(static_cast<size_t>(kind));
}

using Places = std::set<std::string, std::less<>>;

bool lies_in(const Places& places, std::string_view path) {
  while (!path.empty() && !places.contains(path)) path = path.substr(0, path.rfind('/'));
  return !path.empty();
}

}  // namespace

std::string note_text(NoteKind kind, std::string_view stamp, std::string_view path) {
  return fmt::format("{} {} {}", kind_word(kind), stamp, path) + '\0';
}

void add_notes(const fs::path& journal, std::string_view notes) {
  const int file = open(journal.c_str(), O_WRONLY | O_APPEND | O_CLOEXEC);
  if (file < 0 ? errno != ENOENT : write(file, notes.data(), notes.size()) != std::ssize(notes))
    discard_journal(journal);
  if (file >= 0) close(file);
}

void discard_journal(const fs::path& journal) { unlink(behind_links(journal).c_str()); }

std::optional<Notes> read_journal(const fs::path& journal) {
  if (std::error_code absent; !fs::exists(journal, absent)) return std::nullopt;
  Notes notes;
  Places& made = notes.made;
  Places folders;
  Places read;
  std::istringstream text(read_file(journal));
  for (std::string kind, stamp, path;
       std::getline(text >> kind >> stamp >> std::ws, path, '\0') && path.starts_with('/');) {
    if (kind == kind_word(NoteKind::system)) {
      notes.system_folders.push_back(path);
    } else if (kind == kind_word(NoteKind::made) || kind == kind_word(NoteKind::folder)) {
      (kind == kind_word(NoteKind::made) ? made : folders).insert(path);
    } else if (!lies_in(made, path)) {
      add_state(notes.stamps, path, stamp);
      if (kind == kind_word(NoteKind::read)) read.insert(path);
    } else if (stamp != absent_state) {
      add_state(notes.stamps_once_made, path, stamp);
    }
  }
  // A program often looks for a file before it makes it, and lists a folder before it removes it.
  std::erase_if(notes.stamps, [&](const auto& input) {
    const auto& [path, stamp] = input;
    if (lies_in(made, path)) return !read.contains(path);
    return (stamp == absent_state || path.ends_with('/')) && lies_in(folders, path);
  });
  return notes;
}

SharedJournal::SharedJournal(fs::path path) : path_(std::move(path)) {
  replace_file(first_part(), "", Durability::best_effort);
  lead_to(first_part());
}

void SharedJournal::begin_row(const fs::path& journal) const {
  if (fs::exists(first_part()))
    replace_file(journal, read_file(first_part()), Durability::best_effort);
  lead_to(journal);
}

fs::path SharedJournal::first_part() const { return path_.native() + "-first"; }

void SharedJournal::lead_to(const fs::path& journal) const {
  const fs::path draft = path_.native() + "-next";
  std::error_code failure;
  fs::create_symlink(journal, draft, failure);
  if (!failure) fs::rename(draft, path_, failure);
  if (failure) discard_journal(journal);
}

}  // namespace convcheck
