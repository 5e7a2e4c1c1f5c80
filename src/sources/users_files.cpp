#include "sources/users_files.hpp"

#include <algorithm>
#include <set>

#include "sources/file_state.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;

constexpr std::array system_folders{
    "/proc",       "/sys",       "/dev",    "/run",       "/etc",           "/usr",  "/bin",
    "/sbin",       "/lib",       "/lib32",  "/lib64",     "/nix",           "/snap", "/var/cache",
    "/opt/nvidia", "/opt/intel", "/opt/rh", "/opt/conda", "/home/linuxbrew"};
// Containers keep projects here.
constexpr std::array source_folders{"/usr/src/", "/usr/local/src/"};
// Each names a cache or an installation.
constexpr std::array tool_variables{"XDG_CACHE_HOME",   "PYTHONPYCACHEPREFIX",
                                    "TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR",
                                    "CUDA_CACHE_PATH",  "JAX_COMPILATION_CACHE_DIR",
                                    "CCACHE_DIR",       "CUDA_HOME",
                                    "CUDA_PATH",        "CONDA_PREFIX",
                                    "SPACK_ROOT"};
constexpr std::array search_variables{"PYTHONPATH",   "CPATH",           "C_INCLUDE_PATH",
                                      "LIBRARY_PATH", "LD_LIBRARY_PATH", "CPLUS_INCLUDE_PATH"};
// These mark a folder of installed packages, a cache or git's own, wherever it lies.
constexpr std::array installed_steps{"/site-packages/", "/dist-packages/", "/__pycache__/",
                                     "/torchinductor_", "/.git/"};

std::string with_slash(std::string folder) {
  if (!folder.ends_with('/')) folder += '/';
  return folder;
}

std::vector<std::string> folders_in(const char* variable) {
  std::vector<std::string> folders;
  for (const std::string& folder : search_path(variable)) {
    if (folder.starts_with('/')) folders.push_back(with_slash(fs::path(folder).lexically_normal()));
  }
  return folders;
}

// The length of the innermost folder that holds the path; 0 if none does.
template <class Folders>
size_t depth_in(const Folders& folders, std::string_view path) {
  size_t depth = 0;
  for (const std::string_view folder : folders) {
    if (path.starts_with(folder)) depth = std::max(depth, folder.size());
  }
  return depth;
}

// Without "..", except after a link, where the way back is not the way there.
fs::path without_detours(const std::string& path) {
  if (path.find("/..") == std::string::npos) return path;
  fs::path direct;
  for (const fs::path& step : fs::path(path)) {
    std::error_code absent;
    const bool goes_back =
        step == ".." && direct.filename() != ".." && !fs::is_symlink(direct, absent);
    direct = goes_back ? direct.parent_path() : direct / step;
  }
  return direct;
}

bool is_named_by_absolute_path(const std::string& path, const Subject& subject) {
  const auto leads_there = [&](const std::string& stated) {
    const size_t slash = stated.find('/');
    const bool is_absolute = slash == 0 || (slash == 1 && stated.starts_with('@')) ||
                             (stated.starts_with('-') && slash != std::string::npos &&
                              (slash == 2 || stated[slash - 1] == '=' || stated[slash - 1] == ','));
    if (!is_absolute) return false;
    // What a named file includes lies beside it.
    const fs::path named = fs::path(stated.substr(slash)).lexically_normal();
    std::error_code absent;
    return with_slash(path).starts_with(
        with_slash(fs::is_regular_file(named, absent) ? named.parent_path() : named));
  };
  const Code& code = subject.code;
  return std::ranges::any_of(
      std::array{&subject.stated_include_dirs, &code.include, &code.flags, &code.sources,
                 &code.link},
      [&](const auto* list) { return std::ranges::any_of(*list, leads_there); });
}

}  // namespace

fs::path checkout_around(fs::path folder) {
  for (std::error_code absent; !fs::exists(folder / ".git", absent);
       folder = folder.parent_path()) {
    if (!folder.has_relative_path()) return {};
  }
  return folder;
}

UsersFiles::UsersFiles(const std::vector<const Case*>& cases,
                       const std::vector<std::string>& tool_folders) {
  std::error_code absent;
  std::set<std::string> folders{fs::current_path(absent)};
  for (const Case* one : cases) {
    if (one->built_in) continue;
    folders.insert(one->folder);
    if (const ArraySubject* array = arrays_of(one->subject))
      folders.insert(array->path.parent_path());
  }
  for (const std::string& folder : folders) {
    if (folder.empty()) continue;
    project_.push_back(real_folder(folder));
    if (const fs::path checkout = checkout_around(folder); !checkout.empty())
      project_.push_back(real_folder(checkout));
  }
  for (const char* folder : system_folders) system_.push_back(real_folder(folder));
  for (const std::string& folder : tool_folders) add_tool_folder(folder);
  for (const char* variable : tool_variables) add_tool_folder(environment_variable(variable));
  for (const std::string& folder : folders_in("PATH")) {
    if (depth_in(project_, real_folder(folder)) <= 1) add_tool_folder(folder);
  }
  for (const char* variable : search_variables)
    std::ranges::copy(folders_in(variable), std::back_inserter(search_paths_));
  if (const std::string home = environment_variable("HOME"); !home.empty())
    home_ = real_folder(home);
}

UsersFiles UsersFiles::without(const std::vector<std::string>& tool_folders) const {
  UsersFiles fewer = *this;
  for (const std::string& folder : tool_folders) fewer.add_tool_folder(folder);
  return fewer;
}

bool UsersFiles::has(const std::string& path, std::string_view state) const {
  std::error_code absent;
  const bool is_link = state != absent_state && fs::is_symlink(path, absent);
  const bool links_a_folder = is_link && fs::is_directory(path, absent);
  const std::string target = is_link ? fs::weakly_canonical(path, absent).native() : path;
  const size_t name_at = target.rfind('/') + 1;
  const std::string real = real_folder(target.substr(0, name_at)) + target.substr(name_at);
  // One that leads to the checkout, as from /home, is the machine's.
  if (links_a_folder && holds_the_project(with_slash(real))) return false;
  const std::string place = with_slash(real);
  const size_t depth = std::max(depth_in(project_, place), depth_in(source_folders, place));
  const auto is_in_path = [&](std::string_view step) {
    return place.find(step, std::max<size_t>(depth, 1) - 1) != std::string::npos;
  };
  // A link may lead from the project to its build products, as Bazel's do to ~/.cache.
  const bool is_linked_out = depth_in(project_, path) > 1 && !is_hidden_in_home(path) &&
                             path.find("/..") == std::string::npos;
  return depth >= depth_in(system_, place) && std::ranges::none_of(installed_steps, is_in_path) &&
         (is_linked_out || !is_hidden_in_home(place));
}

std::string UsersFiles::name_of(const std::string& path, const Case& subject_case) const {
  const fs::path direct = without_detours(path);
  const std::string home = with_slash(subject_case.folder);
  if (direct.native().starts_with(home))
    return direct == home ? "./" : direct.native().substr(home.size());
  const bool is_outside = depth_in(project_, with_slash(direct)) <= 1;
  const bool is_unrelated = !direct.native().starts_with(home.substr(0, home.find('/', 1) + 1));
  const bool is_fixed =
      is_named_by_absolute_path(direct, subject_case.subject) ||
      (is_outside && (is_unrelated || depth_in(search_paths_, with_slash(direct)) != 0));
  return is_fixed ? direct : direct.lexically_relative(subject_case.folder);
}

// A tool's folder that holds the project says nothing about the project's neighbours.
void UsersFiles::add_tool_folder(const std::string& folder) {
  if (folder.starts_with('/') && !holds_the_project(real_folder(folder)))
    system_.push_back(real_folder(folder));
}

bool UsersFiles::holds_the_project(const std::string& folder) const {
  return std::ranges::any_of(project_,
                             [&](const std::string& own) { return own.starts_with(folder); });
}

// As are ~/.cache, ~/.local and ~/.pyenv.
bool UsersFiles::is_hidden_in_home(const std::string& path) const {
  return !home_.empty() && path.starts_with(home_ + '.') &&
         !holds_the_project(path.substr(0, path.find('/', home_.size()) + 1));
}

const std::string& UsersFiles::real_folder(const std::string& folder) const {
  if (const auto known = real_folders_.find(folder); known != real_folders_.end())
    return known->second;
  // Most folders share all but their last step with one that is known.
  const size_t name_at = folder.find_last_of('/', folder.size() - 2) + 1;
  const bool has_parent = folder.size() > 1 && name_at != 0;
  std::string real =
      has_parent ? real_folder(folder.substr(0, name_at)) + folder.substr(name_at) : folder;
  if (real.size() > 1 && real.ends_with('/')) real.pop_back();
  std::error_code unreadable;
  if (!has_parent || real.ends_with('.') || fs::is_symlink(real, unreadable)) {
    const fs::path resolved = fs::weakly_canonical(real, unreadable);
    if (!unreadable) real = resolved;
  }
  return real_folders_[folder] = with_slash(real);
}

}  // namespace convcheck
