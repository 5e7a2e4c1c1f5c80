#include "build/compile.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <utility>

#include "build/cache.hpp"
#include "build/compiler_options.hpp"
#include "build/inputs.hpp"
#include "build/libraries.hpp"
#include "build/nvcc.hpp"
#include "build/nvrtc.hpp"
#include "build/ptxas.hpp"
#include "cases/arch.hpp"
#include "sources/watch.hpp"
#include "support/error.hpp"
#include "support/files.hpp"
#include "support/hash.hpp"
#include "support/process.hpp"

namespace convcheck {
namespace {

namespace fs = std::filesystem;
using Arguments = std::vector<std::string>;

// Each word ends in a NUL, which none holds.
std::string recipe_text(const Arguments& words) {
  std::string text;
  for (const std::string& word : words) (text += word) += '\0';
  return text + '\0';
}

ProgramResult run_here(const std::function<void()>& action) try {
  action();
  return {true};
} catch (const BuildError& error) {
  return {false, error.what()};
}

// The scratch folder's name changes with each run, and findings must not.
std::string without(std::string text, const std::string& part) {
  for (size_t at = 0; (at = text.find(part, at)) != std::string::npos;) text.erase(at, part.size());
  return text;
}

}  // namespace

CachedCompiler::CachedCompiler(const Toolchain& toolchain, const UsersFiles& users_files,
                               fs::path scratch)
    : toolchain_(toolchain),
      users_files_(users_files),
      scratch_(std::move(scratch)),
      folder_(scratch_ / std::to_string(getpid())) {}

std::string CachedCompiler::compile(const std::string& source, const Code& code,
                                    const Target& target) {
  if (target.artifact == Artifact::cubin && !toolchain_.other_ptxas.empty())
    return assemble(compile(source, code, {target.builder, Artifact::ptx, target.arch}), code,
                    target.arch);
  const Arguments libraries = link_arguments(code);
  std::vector<std::string> objects;
  Arguments recipe{"module", source, recipe_text(libraries),
                   recipe_text(compiler_options(code, target, toolchain_, embedded_root))};
  for (const std::string& file : code.sources)
    recipe.push_back(content_hash(objects.emplace_back(compile_object(file, code, target))));
  return cached(recipe_text(recipe), code, target.builder,
                [&] { return module_action(source, code, target, objects, libraries); });
}

std::string CachedCompiler::assemble(const std::string& ptx, const Code& code, Arch arch) {
  const bool by_ptxas = !toolchain_.other_ptxas.empty();
  Arguments options = by_ptxas ? ptxas_options(code.flags) : code.flags;
  options.insert(options.begin(), "-arch=" + arch_name(arch));
  const Arguments recipe{"cubin", ptx, working_folder(code, embedded_root), recipe_text(options)};
  return cached(recipe_text(recipe), code, Builder::nvcc, [&]() -> Action {
    const fs::path file = folder_ / "kernel.ptx";
    replace_file(file, by_ptxas ? for_ptxas_of(toolchain_.other_ptxas_release, ptx) : ptx,
                 Durability::best_effort);
    if (!by_ptxas) return compiler_action(Builder::nvcc, {"-cubin", file}, options);
    options.insert(options.begin(), {toolchain_.other_ptxas, file, "-o", output()});
    return [options] { become_program(options); };
  });
}

std::string CachedCompiler::read(const fs::path& path) try {
  std::string content = read_file(path);
  add_inputs(FileStates{{path, content_hash(content)}});
  return content;
} catch (const InputError& error) {
  add_inputs(FileStates{{path, state_of(path)}});
  throw BuildError(error.what());
}

std::optional<FileStates> CachedCompiler::take_inputs() {
  return std::exchange(inputs_, FileStates{});
}

std::string CachedCompiler::compile_object(const std::string& file, const Code& code,
                                           const Target& target) {
  const auto options = [&](const fs::path& root) {
    Arguments all = compiler_options(code, target, toolchain_, root, file);
    if (target.builder == Builder::host)
      all.insert(all.end(), {"-x", source_language(file) == Language::c ? "c" : "c++"});
    all.push_back(fs::path(".") / file);
    return all;
  };
  return cached(recipe_text({"object", recipe_text(options(embedded_root))}), code, target.builder,
                [&] { return compiler_action(target.builder, {}, options(root())); });
}

CachedCompiler::Action CachedCompiler::module_action(const std::string& source, const Code& code,
                                                     const Target& target,
                                                     const std::vector<std::string>& objects,
                                                     const Arguments& libraries) const {
  const Arguments options = compiler_options(code, target, toolchain_, root());
  if (target.builder == Builder::nvrtc) {
    return [=, this, &nvrtc = load_nvrtc(toolchain_.nvrtc)] {
      const bool as_cubin = target.artifact == Artifact::cubin;
      replace_file(output(), compile_with_nvrtc(nvrtc, source, folder_, options, as_cubin),
                   Durability::best_effort);
    };
  }
  const bool by_nvcc = target.builder == Builder::nvcc;
  Arguments files{folder_ / (by_nvcc ? "module.cu" : "module.cpp")};
  replace_file(files.front(), source, Durability::best_effort);
  for (const std::string& object : objects) {
    files.push_back(folder_ / fmt::format("source-{}.o", files.size()));
    replace_file(files.back(), object, Durability::best_effort);
  }
  if (target.artifact == Artifact::shared_object) {
    // Or the system's function would run in place of a linked one of the same name.
    Arguments for_linker{"-Xlinker", "-Bsymbolic"};
    // In a group, the order of archives does not matter. nvcc has one of its own.
    if (!by_nvcc) for_linker.emplace_back("-Wl,--start-group");
    std::ranges::copy(libraries, std::back_inserter(for_linker));
    if (!by_nvcc) for_linker.emplace_back("-Wl,--end-group");
    if (by_nvcc) for_linker = {past_nvcc_to_linker(for_linker, folder_)};
    std::ranges::copy(for_linker, std::back_inserter(files));
  }
  return compiler_action(target.builder, files, options);
}

// `files` are convcheck's own words, and `options` may hold the user's.
CachedCompiler::Action CachedCompiler::compiler_action(Builder builder, Arguments files,
                                                       const Arguments& options) const {
  const bool by_nvcc = builder == Builder::nvcc;
  Arguments command = std::move(files);
  command.insert(command.begin(), by_nvcc ? toolchain_.nvcc : toolchain_.host_compiler);
  command.insert(command.end(), {"-o", output()});
  std::ranges::copy(by_nvcc ? shielded_from_shell(options, folder_) : options,
                    std::back_inserter(command));
  return [command] { become_program(command); };
}

// `recipe` is all that the result follows from, but for the compilers and what they read.
std::string CachedCompiler::cached(const std::string& recipe, const Code& code, Builder builder,
                                   const Preparation& prepare) {
  // Only flags can ask for the processor's own instructions.
  const std::string key =
      recipe_text({harness_hash(), toolchain_.identity, std::to_string(static_cast<int>(builder)),
                   code.flags.empty() ? "" : processor_identity(), recipe});
  if (std::optional<CacheEntry> entry = cache_lookup(key)) {
    add_inputs(entry->inputs);
    return std::move(entry->artifact);
  }
  unpack_resources(root());
  std::error_code removed;  // The compiler then names what it cannot find.
  fs::current_path(working_folder(code, root()), removed);
  fs::remove(output());
  const auto [result, inputs] = perform(prepare(), code, builder);
  add_inputs(inputs);
  if (!result.succeeded || !fs::exists(output()))
    throw BuildError(without(result.output, folder_.string() + "/"));
  CacheEntry entry{read_file(output()), inputs.value_or(FileStates{})};
  if (inputs) cache_store(key, entry);
  return std::move(entry.artifact);
}

CachedCompiler::Outcome CachedCompiler::perform(const Action& action, const Code& code,
                                                Builder builder) const {
  const long long start = time_now();
  Outcome outcome;
  // NVRTC is slow to start in a new process, so it stays in this one where a scan is exact.
  if (builder == Builder::nvrtc) outcome.inputs = scanned_inputs(code, toolchain_);
  if (outcome.inputs) {
    outcome.result = run_here(action);
  } else {
    const fs::path journal = folder_ / "journal";
    replace_file(journal, "", Durability::best_effort);
    outcome.result = run_in_child([&] {
      watch_this_process(journal, scratch_, Noting::at_end);
      action();
    });
    outcome.inputs = watched_inputs(journal, output(), users_files_);
    if (outcome.inputs) return outcome;
    outcome.inputs = scanned_inputs(code, toolchain_);
  }
  if (outcome.inputs) mark_changes_since(start, *outcome.inputs);
  return outcome;
}

void CachedCompiler::add_inputs(const std::optional<FileStates>& inputs) {
  if (!inputs) inputs_.reset();
  if (!inputs || !inputs_) return;
  for (const auto& [path, state] : *inputs) {
    if (users_files_.has(path, state)) add_state(*inputs_, path, state);
  }
}

}  // namespace convcheck
