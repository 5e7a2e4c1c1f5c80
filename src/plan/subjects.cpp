#include "plan/subjects.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "cvt/form.hpp"
#include "kernel/runner.hpp"
#include "plan/devices.hpp"
#include "python/runner.hpp"
#include "stock/stock.hpp"
#include "support/match.hpp"

namespace convcheck {
namespace {

// Code that names no file is compiled without its folders, so cases of many files can share a
// module, and none depends on what lies beside another.
bool names_a_file(const Code& code) {
  const std::string text = code.preamble + code.body;
  return !code.include.empty() || !code.flags.empty() || !code.sources.empty() ||
         !code.link.empty() ||
         std::ranges::any_of(
             std::array{"include", "import", "embed", "incbin"},
             [&](const char* word) { return text.find(word) != std::string::npos; });
}

SubjectChoice choose_stock(const Case& subject_case, DeviceKind device,
                           const Toolchain& toolchain) {
  const auto none = [](std::string why) {
    return SubjectChoice{.obstacle = Obstacle{Reason::no_subject, std::move(why)}};
  };
  if (block_rule(subject_case) != nullptr)
    return none(R"(no stock routine converts a block; give the case a "subject")");
  std::optional<Stock> stock =
      find_stock(subject_case.contract, device,
                 (traits_of(device).runs_ptx ? toolchain.header_missing_in_nvrtc
                                             : toolchain.header_missing_on_host)
                     .empty());
  if (!stock) stock = find_stock(subject_case.contract, device, true);  // To say what is missing.
  if (!stock) {
    return none(fmt::format(
        "the {} has no routine of its own for these formats and modes; give the case one, "
        "as in \"subject\": {{\"include\": [\"cast.cuh\"], \"body\": \"my_cast(src, dst);\"}}",
        traits_of(device).runs_ptx ? "toolkit" : "host"));
  }
  return {stock->name, std::move(stock->code),
          subject_case.arch.empty() ? stock->arch : subject_case.arch, stock->remark};
}

// What a case does not write down, so that its digest stays the same as toolkits come.
SubjectChoice with_needs_of(const PtxForm& form, SubjectChoice choice) {
  if (choice.needs == form.needs.arch) choice.needs = all_targets(form.needs);
  choice.code.min_toolkit = std::max(choice.code.min_toolkit, form.needs.release);
  choice.unsupported = form.unknown_meaning;
  return choice;
}

// The kinds whose code goes into the module. They are listed so that a new kind matches nothing.
template <class Kind>
concept Inlined = std::same_as<Kind, StockSubject> || std::same_as<Kind, CvtSubject> ||
    std::same_as<Kind, BodySubject>;

std::string python_name(const RunOptions& options) {
  return options.python.empty() ? "python3" : options.python;
}

std::filesystem::path kernel_path(const RunContext& context, size_t job) {
  return context.scratch / fmt::format("kernel-{}", job);
}

}  // namespace

SubjectChoice choose_subject(const Case& subject_case, DeviceKind device,
                             const Toolchain& toolchain) {
  const auto inlined = [&](std::string name) {
    Code code = backend_for(device).code_for(subject_case.subject.code);
    if (!names_a_file(code)) code.include_dirs.clear();
    return SubjectChoice{std::move(name), std::move(code), subject_case.arch};
  };
  return match(
      subject_case.subject.kind,
      [&](const StockSubject&) { return choose_stock(subject_case, device, toolchain); },
      [&](const CvtSubject& cvt) {
        return with_needs_of(parse_ptx_form(cvt.form), inlined(cvt.form));
      },
      [&](const BodySubject&) { return inlined("body"); },
      // Its module holds only the checker, and none of its code.
      [&](const ArraySubject& array) {
        return SubjectChoice{
            array.file + ':' + array.name, {.include_dirs = {embedded_root}}, subject_case.arch};
      });
}

std::optional<Obstacle> missing_subject_tool(const Job& job, const RunContext& context) {
  using Result = std::optional<Obstacle>;
  const Toolchain& toolchain = context.toolchain;
  return match(
      job.subject_case->subject.kind, [](const Inlined auto&) { return Result{}; },
      [&](const KernelSubject& kernel) -> Result {
        const bool has_nvcc = !toolchain.nvcc.empty() && !toolchain.host_compiler.empty();
        if (has_nvcc || !needs_nvcc(kernel, job.target.value().artifact)) return {};
        return missing_from_toolkit("nvcc, with a C++ compiler,", toolchain);
      },
      [&](const PythonSubject&) -> Result {
        const std::string name = python_name(context.options);
        if (find_program(name)) return {};
        return Obstacle{Reason::no_framework,
                        name + " was not found; name an interpreter with --python"};
      });
}

std::optional<std::string> build_subject(const Job& job, size_t index, const RunContext& context,
                                         CachedCompiler& compiler) {
  using Result = std::optional<std::string>;
  const Subject& subject = job.subject_case->subject;
  Target target = job.target.value();
  return match(
      subject.kind,
      [&](const Inlined auto&) -> Result {
        if (target.artifact == Artifact::shared_object || !has_patterns(subject)) return {};
        target.artifact = Artifact::ptx;
        const std::array probe{ModuleSubject{job.subject_case, &job.code, {Entry::probe}}};
        return compiler.compile(module_source(probe), job.code, target);
      },
      [&](const KernelSubject& kernel) -> Result {
        const KernelImage image = build_kernel(kernel, subject.code, target, compiler);
        if (can_run(job)) save_kernel(image, kernel_path(context, index));
        return image.own_ptx;
      },
      [](const PythonSubject&) { return Result{}; });
}

std::unique_ptr<ArrayRunner> load_subject(Job& job, size_t index, const RunContext& context,
                                          Module& module) {
  const Case& subject_case = *job.subject_case;
  return match(
      subject_case.subject.kind, [](const Inlined auto&) { return std::unique_ptr<ArrayRunner>(); },
      [&](const KernelSubject&) {
        return kernel_runner(subject_case, saved_kernel(kernel_path(context, index)), module);
      },
      [&](const PythonSubject&) {
        return python_runner(subject_case,
                             {find_program(python_name(context.options)).value(),
                              context.options.jobs, context.scratch, journal_path(context, index)},
                             module, job.row.frameworks);
      });
}

}  // namespace convcheck
