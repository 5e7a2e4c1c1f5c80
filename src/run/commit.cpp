// This compares contents. `git status` goes by the index, which may be told to overlook a file.
#include "run/commit.hpp"

#include <fmt/core.h>

#include <map>
#include <sstream>
#include <vector>

#include "sources/users_files.hpp"
#include "support/files.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;
using Paths = std::set<std::string>;

std::vector<std::string> parts_of(const std::string& text, char end = '\n') {
  std::vector<std::string> parts;
  std::istringstream stream(text);
  for (std::string part; std::getline(stream, part, end);) parts.push_back(part);
  return parts;
}

// Git keeps a link as a file of its own, so a path depends on each link along the way, and then on
// the place where it ends. Returns that place.
fs::path follow(const fs::path& path, std::vector<std::string>& links) {
  constexpr size_t most_links = 40;  // As in Linux.
  fs::path place;
  for (const fs::path& step : path) {
    if (step.empty() || step == ".") continue;
    place = step == ".." ? place.parent_path() : place / step;
    std::error_code not_a_link;
    const fs::path target = fs::read_symlink(place, not_a_link);
    if (not_a_link || links.size() >= most_links) continue;
    links.push_back(place);
    place = follow(place.parent_path() / target, links);
  }
  return place;
}

class Checkout {
 public:
  Checkout(const std::string& folder, fs::path scratch)
      : folder_(folder + '/'), scratch_(std::move(scratch)) {}

  // Moves out of `places` those that lie in it.
  Paths claim(Paths& places) const {
    Paths own;
    for (auto next = places.lower_bound(folder_);
         next != places.end() && next->starts_with(folder_);)
      own.insert(places.extract(next++));
    return own;
  }

  // False if git does not know the commit, or does not answer.
  bool find_differences(Paths places, const std::string& commit, Paths& differing) const {
    for (const std::string& inner : inner_checkouts(places)) {
      const Checkout submodule(inner, scratch_);
      const std::vector<std::string> pinned =
          git({"rev-parse", "--verify", "--quiet", commit + ':' + name(inner)});
      if (pinned.empty()) continue;  // A clone that the commit does not hold.
      Paths own = submodule.claim(places);
      if (!submodule.find_differences(own, pinned.front(), differing)) differing.merge(own);
    }
    std::string questions = commit + "^{commit}\n";
    for (const std::string& place : places) questions += commit + ':' + name(place) + '\n';
    const std::vector<std::string> answers =
        git({"cat-file", "--batch-check=%(objectname) %(objecttype)"}, questions);
    if (answers.size() != places.size() + 1 || !answers.front().ends_with(" commit")) return false;

    std::map<std::string, std::string> committed;
    Paths added;
    auto answer = answers.begin();
    for (const std::string& place : places) {
      std::error_code absent;
      const bool exists = fs::exists(fs::symlink_status(place, absent));
      if ((++answer)->ends_with(" missing")) {
        if (exists) added.insert(place);
      } else if (exists && answer->ends_with(" blob")) {
        committed[place] = answer->substr(0, answer->find(' '));
      } else {
        differing.insert(place);
      }
    }
    differing.merge(edited(committed));
    differing.merge(not_ignored(std::move(added)));
    return true;
  }

 private:
  std::string name(const std::string& place) const { return place.substr(folder_.size()); }

  std::vector<std::string> git(std::vector<std::string> words, const std::string& input = {},
                               char end = '\n') const {
    words.insert(words.begin(), {"git", "-C", folder_});
    return parts_of(ask_program(words, input).output, end);
  }

  // Only the outermost of any that are nested.
  Paths inner_checkouts(const Paths& places) const {
    Paths folders;
    for (const std::string& place : places) folders.insert(fs::path(place).parent_path());
    Paths outermost;
    for (const std::string& folder : folders) {
      fs::path last;
      for (fs::path inner = checkout_around(folder); inner.native().size() > folder_.size();
           inner = checkout_around(inner.parent_path()))
        last = inner;
      if (!last.empty()) outermost.insert(last);
    }
    return outermost;
  }

  // `committed` has the id of each place's content in the commit.
  Paths edited(const std::map<std::string, std::string>& committed) const {
    if (committed.empty()) return {};
    std::string files;
    for (const auto& [place, id] : committed) {
      fs::path file = place;
      if (fs::is_symlink(place)) {  // Its content is where it leads.
        file = scratch_ / fmt::format("link-{}", files.size());
        replace_file(file, fs::read_symlink(place).native(), Durability::best_effort);
      }
      files += file.native() + '\n';
    }
    const std::vector<std::string> ids = git({"hash-object", "--stdin-paths"}, files);
    Paths differing;
    size_t next = 0;
    for (const auto& [place, id] : committed) {
      if (next >= ids.size() || ids[next++] != id) differing.insert(place);
    }
    return differing;
  }

  Paths not_ignored(Paths places) const {
    if (places.empty()) return {};
    std::string files;
    for (const std::string& place : places) files += place + '\0';
    for (const std::string& ignored : git({"check-ignore", "-z", "--stdin"}, files, '\0'))
      places.erase(ignored);
    return places;
  }

  std::string folder_;
  fs::path scratch_;
};

}  // namespace

std::string checked_out_commit() {
  const ProgramResult git = ask_program({"git", "rev-parse", "HEAD"});
  if (git.succeeded) return git.output.substr(0, git.output.find('\n'));
  // A container's user may not own the checkout, and git then refuses it.
  const std::string on_github = environment_variable("GITHUB_SHA");
  return on_github.empty() ? environment_variable("CI_COMMIT_SHA") : on_github;
}

std::optional<Paths> uncommitted_files(const Paths& paths, const Paths& folders,
                                       const std::string& commit, const fs::path& scratch) {
  Paths checkouts;  // An outer one sorts first.
  for (const std::string& folder : folders) checkouts.insert(checkout_around(folder));
  checkouts.erase("");
  if (checkouts.empty()) return std::nullopt;

  std::map<std::string, Paths> paths_through;
  Paths places;
  Paths differing;
  for (const std::string& path : paths) {
    std::vector<std::string> way;
    const fs::path end = follow(path, way);
    if (std::error_code absent; !fs::is_directory(end, absent)) way.push_back(end);
    for (const std::string& place : way) {
      paths_through[place].insert(path);
      // Git is asked a line at a time.
      (place.find('\n') == std::string::npos ? places : differing).insert(place);
    }
  }
  bool is_compared = false;
  for (const std::string& folder : checkouts) {
    const Checkout checkout(folder == "/" ? "" : folder, scratch);
    const Paths own = checkout.claim(places);
    if (own.empty()) continue;
    is_compared = checkout.find_differences(own, commit, differing) ||
                  checkout.find_differences(own, "HEAD", differing);
    if (!is_compared) break;
  }
  if (!is_compared && differing.empty()) return std::nullopt;
  Paths uncommitted;
  for (const std::string& place : differing) uncommitted.merge(paths_through[place]);
  return uncommitted;
}

}  // namespace convcheck
