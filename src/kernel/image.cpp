#include "kernel/image.hpp"

#include <cxxabi.h>
#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <memory>

#include "kernel/arguments.hpp"
#include "keys/subject_keys.hpp"
#include "support/files.hpp"
#include "support/resources.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// "void ns::cast<float>(float const*, int)"
std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      symbol.starts_with("_Z") ? abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr)
                               : nullptr,
      std::free);
  return name ? name.get() : symbol;
}

// Its namespaces, its template arguments and its parameters may be left out.
bool is_called(const std::string& symbol, std::string name) {
  std::string full = demangled(symbol);
  if (full.starts_with("void ")) full.erase(0, full.find(' '));
  std::erase(full, ' ');
  std::erase(name, ' ');
  for (size_t at = 0; (at = full.find(name, at)) != std::string::npos; ++at) {
    const bool starts = at == 0 || (full[at - 1] == ':' && full.find('<') > at);
    const char next = full.c_str()[at + name.size()];
    if (starts && (next == '\0' || next == '(' || next == '<')) return true;
  }
  return false;
}

std::string find_entry(const Signatures& kernels, const std::string& name,
                       const std::string& file) {
  if (kernels.contains(name)) return name;
  std::vector<std::string> matches;
  for (const auto& [symbol, parameters] : kernels) {
    if (is_called(symbol, name)) matches.push_back(symbol);
  }
  if (matches.size() == 1) return matches.front();
  std::string choices;
  for (const auto& [symbol, parameters] : kernels) {
    if (matches.empty() || is_called(symbol, name)) choices += "\n  " + demangled(symbol);
  }
  throw BuildError(fmt::format(
      "{} has {} kernel called \"{}\"; {}", file, matches.empty() ? "no" : "more than one", name,
      choices.empty() ? "a template needs its arguments, as in \"cast<float, __half>\""
                      : "name one of:" + choices));
}

void check_arguments(const KernelSubject& kernel, const KernelImage& image) {
  std::vector<std::string> given(kernel.args.size());
  std::ranges::transform(kernel.args, given.begin(),
                         [](const Term& term) { return spaced_json(term_json(term)); });
  const auto refuse = [&](const std::string& cause) {
    throw BuildError(fmt::format("\"args\": [{}] does not fit {}: {}", fmt::join(given, ", "),
                                 demangled(image.entry), cause));
  };
  if (given.size() != image.parameters.size())
    refuse(fmt::format("it has {} parameters", image.parameters.size()));
  for (size_t i = 0; i < given.size(); ++i) {
    const Parameter& parameter = image.parameters[i];
    const std::string cause = argument_misfit(kernel.args[i], parameter, kernel.rules);
    if (cause.empty()) continue;
    refuse(fmt::format("{} is given for parameter {}, {}of {} bytes, and {}", given[i], i + 1,
                       parameter.type == Parameter::Type::real ? "a float " : "", parameter.bytes,
                       cause));
  }
}

bool names_an_instance(const KernelSubject& kernel) {
  return kernel_form(kernel) == KernelForm::cuda && kernel.name.ends_with('>');
}

// The kernels of one file share this, and so a cache entry, unless one must be instantiated.
std::string kernel_source(const KernelSubject& kernel) {
  std::string source = fmt::format("#include \"{}\"\n",
                                   is_embedded(kernel.path) ? kernel.file : kernel.path.string());
  if (names_an_instance(kernel)) {
    source += fmt::format(fmt::runtime(resource("kernels/templates/instance.cu.in")),
                          fmt::arg("name", kernel.name));
  }
  return source;
}

// The compiler has mangled it, as the value of the template's variable.
std::string instance_symbol(const std::string& ptx) {
  constexpr std::string_view lead = "convcheck_instance = ";
  const size_t start = ptx.find(lead) + lead.size();
  return ptx.substr(start, ptx.find(';', start) - start);
}

}  // namespace

bool needs_nvcc(const KernelSubject& kernel, Artifact artifact) {
  if (is_embedded(kernel.path)) return false;
  const KernelForm form = kernel_form(kernel);
  return form == KernelForm::cuda || (form == KernelForm::ptx && artifact == Artifact::cubin);
}

KernelImage build_kernel(const KernelSubject& kernel, const Code& code, const Target& target,
                         CachedCompiler& compiler) {
  const KernelForm form = kernel_form(kernel);
  KernelImage image{.is_ptx = form != KernelForm::cubin};
  const bool is_built_in = is_embedded(kernel.path);
  if (!is_built_in) image.code = compiler.read(kernel.path);
  if (form == KernelForm::cuda) {
    image.code = compiler.compile(
        kernel_source(kernel), code,
        {is_built_in ? target.builder : Builder::nvcc, Artifact::ptx, target.arch});
  }
  image.code.erase(0, byte_order_mark_size(image.code));
  const Signatures kernels =
      image.is_ptx ? ptx_signatures(image.code) : cubin_signatures(image.code);
  image.entry = find_entry(
      kernels, names_an_instance(kernel) ? instance_symbol(image.code) : kernel.name, kernel.file);
  image.parameters = kernels.at(image.entry);
  check_arguments(kernel, image);
  if (image.is_ptx) image.own_ptx = without_other_kernels(image.code, image.entry);
  if (image.is_ptx && target.artifact == Artifact::cubin) {
    image.code = is_built_in ? compiler.compile(kernel_source(kernel), code, target)
                             : compiler.assemble(image.code, code, target.arch);
    image.is_ptx = false;
  }
  return image;
}

// A line of JSON, and then the code, which may be binary.
void save_kernel(const KernelImage& image, const std::filesystem::path& path) {
  Json head{{"entry", image.entry}, {"is_ptx", image.is_ptx}};
  for (const auto& [bytes, type] : image.parameters) head["parameters"].push_back({bytes, type});
  replace_file(path, head.dump() + '\n' + image.code, Durability::best_effort);
}

KernelImage saved_kernel(const std::filesystem::path& path) {
  const std::string saved = read_file(path);
  const size_t head_size = saved.find('\n');
  Json head = Json::parse(saved.substr(0, head_size));
  KernelImage image{
      .entry = head["entry"], .is_ptx = head["is_ptx"], .code = saved.substr(head_size + 1)};
  for (const auto& parameter : head["parameters"])
    image.parameters.push_back({parameter[0], parameter[1]});
  return image;
}

}  // namespace convcheck
