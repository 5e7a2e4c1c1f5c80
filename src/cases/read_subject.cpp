#include <algorithm>

#include "cases/arch.hpp"
#include "cases/case_json.hpp"
#include "cases/code_pattern.hpp"
#include "cases/read_case.hpp"

namespace convcheck {
namespace {

// Each of these keys names a kind of subject.
constexpr auto subject_kind_keys =
    std::to_array<std::string_view>({"ptx", "body", "kernel", "python"});
// These belong to `body`.
constexpr auto code_keys =
    std::to_array<std::string_view>({"include", "include_dirs", "preamble", "flags", "compiler",
                                     "src_type", "dst_type", "sources", "link"});

constexpr auto kernel_keys = std::to_array<std::string_view>(
    {"kernel", "source", "args", "grid", "block", "shared_bytes", "include_dirs", "flags", "emits",
     "forbids", "align", "multiple_of", "min_length", "large"});
constexpr auto python_keys = std::to_array<std::string_view>(
    {"python", "array", "align", "multiple_of", "min_length", "large", "contiguous", "rows"});

// None unless this kind of subject takes arrays.
std::span<const std::string_view> array_keys(const JsonValue* kind) {
  if (kind != nullptr && kind->key == "kernel") return kernel_keys;
  if (kind != nullptr && kind->key == "python") return python_keys;
  return {};
}

// A key that no other kind has.
const JsonValue* find_array_key(const JsonValue& subject) {
  for (const JsonValue& member : subject.members()) {
    const auto among = [&](const auto& keys) { return std::ranges::count(keys, member.key) != 0; };
    const bool is_shared = among(code_keys) || member.key == "emits" || member.key == "forbids";
    if (!is_shared && (among(kernel_keys) || among(python_keys))) return &member;
  }
  return nullptr;
}

const JsonValue* find_subject_kind(const JsonValue& subject) {
  const JsonValue* kind = nullptr;
  for (const std::string_view key : subject_kind_keys) {
    const JsonValue* member = subject.find(key);
    if (member != nullptr && kind != nullptr) {
      member->fail_at_key("a subject has one kind, and this one is already " + in_quotes(kind->key),
                          "make two cases");
    }
    if (member != nullptr) kind = member;
  }
  return kind;
}

// A NUL would cut the text short on its way to a compiler.
const std::string& read_code_text(const JsonValue& value) {
  if (value.string().find('\0') != std::string::npos) value.fail("a NUL character in code");
  return value.text;
}

std::span<const JsonValue> listed(const JsonValue& subject, std::string_view key) {
  const JsonValue* list = subject.find(key);
  return list != nullptr ? list->one_or_many() : std::span<const JsonValue>{};
}

std::vector<std::string> read_strings(const JsonValue& subject, std::string_view key) {
  std::vector<std::string> strings;
  for (const JsonValue& item : listed(subject, key)) strings.push_back(read_code_text(item));
  return strings;
}

// JSON strings cannot span lines, so code may be a list of lines.
std::string read_lines(const JsonValue& subject, std::string_view key) {
  std::string text;
  for (const JsonValue& line : listed(subject, key)) {
    text += (text.empty() ? "" : "\n") + read_code_text(line);
  }
  return text;
}

std::string read_header_name(const JsonValue& value) {
  const std::string& name = read_code_text(value);
  if (name.empty() || name.find_first_of("\"<>\r\n") != std::string::npos) {
    value.fail(in_quotes(name) + " is not a header's name",
               "give the bare path, such as \"cuda_fp16.h\"");
  }
  return name;
}

std::string read_source_name(const JsonValue& value) {
  const std::string& name = read_code_text(value);
  if (!source_language(name) || name.find_first_of("\"\r\n") != std::string::npos) {
    value.fail(
        in_quotes(name) + " is not a C, C++ or CUDA file",
        R"(name a .c, .cc, .cpp, .cxx or .cu file; headers go in "include", and objects and libraries in "link")");
  }
  return name;
}

std::string read_library(const JsonValue& value) {
  const std::string& name = read_code_text(value);
  if (name.empty() || name.starts_with('-')) {
    value.fail(
        in_quotes(name) + " is not a library",
        R"(give a path, such as "build/libcast.a", or a name, such as "cast"; options go in "flags")");
  }
  return name;
}

void read_code(const JsonValue& subject, const std::filesystem::path& folder, Subject& into) {
  Code& code = into.code;
  code.body = read_lines(subject, "body");
  code.preamble = read_lines(subject, "preamble");
  code.flags = read_strings(subject, "flags");
  if (const JsonValue* type = subject.find("src_type")) code.src_type = read_code_text(*type);
  if (const JsonValue* type = subject.find("dst_type")) code.dst_type = read_code_text(*type);
  if (const JsonValue* compiler = subject.find("compiler")) {
    code.compiler = static_cast<Compiler>(compiler->choice(compiler_words));
  }
  for (const JsonValue& header : listed(subject, "include")) {
    const std::string& name = code.include.emplace_back(read_header_name(header));
    if (name.starts_with("cuda_") && name.ends_with(".h")) code.needs_toolkit = true;
  }
  for (const JsonValue& file : listed(subject, "sources"))
    code.sources.push_back(read_source_name(file));
  for (const JsonValue& library : listed(subject, "link"))
    code.link.push_back(read_library(library));
  into.stated_include_dirs = read_strings(subject, "include_dirs");
  code.include_dirs.push_back(folder);
  for (const std::string& dir : into.stated_include_dirs) code.include_dirs.push_back(folder / dir);
}

std::vector<CodePattern> read_patterns(const JsonValue& subject, std::string_view key) {
  std::vector<CodePattern> patterns;
  for (const JsonValue& entry : listed(subject, key)) {
    CodePattern& pattern = patterns.emplace_back();
    if (entry.kind == JsonValue::Kind::object) {
      entry.allow_keys({"pattern", "count"});
      pattern.pattern = entry.at("pattern").string();
      if (const JsonValue* count = entry.find("count")) {
        if (key != "emits") count->fail_at_key("only \"emits\" takes a count");
        pattern.count = static_cast<int>(count->integer(0, 1'000'000));
      }
    } else {
      pattern.pattern = entry.string();
    }
    with_place(entry, [&] { check_pattern(pattern); });
  }
  return patterns;
}

}  // namespace

std::span<const std::string_view> subject_keys() {
  static const std::vector<std::string_view> all = [] {
    std::vector<std::string_view> keys{"emits", "forbids"};
    for (const std::string_view key : subject_kind_keys) keys.push_back(key);
    for (const std::string_view key : code_keys) keys.push_back(key);
    std::ranges::copy(kernel_keys, std::back_inserter(keys));
    std::ranges::copy(python_keys, std::back_inserter(keys));
    std::ranges::sort(keys);
    keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
    return keys;
  }();
  return all;
}

bool same_subject_kind(const JsonValue& subject, const JsonValue& defaults) {
  const JsonValue* own = find_subject_kind(subject);
  const JsonValue* shared = find_subject_kind(defaults);
  if (own == nullptr) return true;
  if (shared != nullptr) return own->key == shared->key;
  const auto all_among = [&](std::span<const std::string_view> keys) {
    return std::ranges::all_of(defaults.members(), [&](const JsonValue& member) {
      return std::ranges::find(keys, member.key) != keys.end();
    });
  };
  // Defaults with no kind of their own belong to the kinds that know their keys.
  if (!array_keys(own).empty()) return all_among(array_keys(own));
  if (find_array_key(defaults) != nullptr) return false;
  return own->key == "body" ||
         std::ranges::none_of(code_keys, [&](auto key) { return defaults.find(key) != nullptr; });
}

Subject read_subject(const JsonValue& subject, const std::filesystem::path& folder,
                     std::optional<PtxForm>& form) {
  const JsonValue* kind = find_subject_kind(subject);
  subject.allow_keys(array_keys(kind).empty() ? subject_keys() : array_keys(kind));
  if (const JsonValue* stray = find_array_key(subject);
      stray != nullptr && array_keys(kind).empty()) {
    stray->fail_at_key(in_quotes(stray->key) + R"( belongs to a "kernel" or a "python" subject)");
  }
  Subject result;
  result.emits = read_patterns(subject, "emits");
  result.forbids = read_patterns(subject, "forbids");
  if (kind != nullptr && !array_keys(kind).empty()) {
    result.kind = kind->key == "kernel" ? SubjectKind::kernel : SubjectKind::python;
    read_code(subject, folder, result);
    read_array_names(subject, folder, result);
    return result;
  }
  if (kind != nullptr && kind->key == "body") {
    result.kind = SubjectKind::body;
    read_code(subject, folder, result);
    return result;
  }
  for (const std::string_view key : code_keys) {
    if (const JsonValue* stray = subject.find(key)) {
      stray->fail_at_key(in_quotes(key) + " needs a \"body\"",
                         "add the statements that read src and write dst");
    }
  }
  if (kind != nullptr) {
    const std::string& name = kind->string();
    form = with_place(*kind, [&] { return parse_ptx_form(name); });
    result.kind = SubjectKind::ptx;
    result.ptx = form->name;
    result.code = ptx_code(*form);
  } else if (result.emits.empty() && result.forbids.empty()) {
    subject.fail(
        "the subject is empty",
        R"(give it "body", "ptx", "kernel" or "python", or remove it to check the toolkit's own routine)");
  }
  return result;
}

void check_linked_code(const JsonValue& subject, const std::vector<DeviceKind>& on) {
  const bool on_cpu = std::ranges::count(on, DeviceKind::cpu) != 0;
  const bool on_gpu = std::ranges::count(on, DeviceKind::cuda) != 0;
  constexpr std::string_view help = R"(add "on": ["cpu"], or put device code in a .cu file)";
  int cuda_files = 0;
  for (const JsonValue& file : listed(subject, "sources")) {
    if (source_language(file.text) != Language::cuda) {
      if (!on_cpu) file.fail("this file is host code, and the case runs only on cuda", help);
    } else if (on_gpu && ++cuda_files > 1) {
      file.fail("on cuda, a subject has one .cu file at most, since device code is not linked",
                "list one file that includes the others");
    }
  }
  if (!on_cpu && !listed(subject, "link").empty())
    subject.at("link").fail("libraries are host code, and the case runs only on cuda", help);
}

Arch read_arch(const JsonValue& name) {
  const std::optional<Arch> arch = parse_arch(name.string());
  if (!arch) {
    name.fail("unknown architecture " + in_quotes(name.text),
              R"(write it as "sm_90", "sm_100a" or "sm_120f")");
  }
  return *arch;
}

}  // namespace convcheck
