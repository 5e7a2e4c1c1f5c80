#include "keys/subject_keys.hpp"

namespace convcheck {
namespace {

// A NUL would cut the text short on its way to a compiler.
std::string read_code_text(const JsonValue& value) {
  if (value.string().find('\0') != std::string::npos) value.fail("a NUL character in code");
  return value.text;
}

// JSON strings cannot span lines, so code may be a list of lines.
std::string read_lines(const JsonValue& lines) {
  std::string text;
  for (const JsonValue& line : lines.one_or_many())
    text += (text.empty() ? "" : "\n") + read_code_text(line);
  return text;
}

std::string read_header_name(const JsonValue& value) {
  std::string name = read_code_text(value);
  if (name.empty() || name.find_first_of("\"<>\r\n") != std::string::npos) {
    value.fail(in_quotes(name) + " is not a header's name",
               "give the bare path, such as \"cuda_fp16.h\"");
  }
  return name;
}

std::string read_source_name(const JsonValue& value) {
  std::string name = read_code_text(value);
  if (!source_language(name) || name.find_first_of("\"\r\n") != std::string::npos) {
    value.fail(
        in_quotes(name) + " is not a C, C++ or CUDA file",
        R"(name a .c, .cc, .cpp, .cxx or .cu file; headers go in "include", and objects and libraries in "link")");
  }
  return name;
}

std::string read_library(const JsonValue& value) {
  std::string name = read_code_text(value);
  if (name.empty() || name.starts_with('-')) {
    value.fail(
        in_quotes(name) + " is not a library",
        R"(give a path, such as "build/libcast.a", or a name, such as "cast"; options go in "flags")");
  }
  return name;
}

using TextReader = std::string (*)(const JsonValue&);

Key<Subject> text_key(std::string_view name, std::string Code::*field, TextReader read) {
  return {.name = name,
          .read = [=](const JsonValue& value, Subject& s) { s.code.*field = read(value); },
          .write = [=](const Subject& s) { return unless_empty(s.code.*field); }};
}

std::vector<std::string> read_texts(const JsonValue& list, TextReader read) {
  std::vector<std::string> texts;
  std::ranges::transform(list.one_or_many(), std::back_inserter(texts), read);
  return texts;
}

Key<Subject> list_key(std::string_view name, std::vector<std::string> Code::*field,
                      TextReader read) {
  return {
      .name = name,
      .read = [=](const JsonValue& list, Subject& s) { s.code.*field = read_texts(list, read); },
      .write = [=](const Subject& s) { return unless_empty(s.code.*field); }};
}

void read_includes(const JsonValue& list, Subject& subject) {
  Code& code = subject.code;
  code.include = read_texts(list, read_header_name);
  code.needs_toolkit = std::ranges::any_of(code.include, [](const std::string& name) {
    return name.starts_with("cuda_") && name.ends_with(".h");
  });
}

std::span<const JsonValue> listed(const JsonValue& subject, std::string_view key) {
  const JsonValue* list = subject.find(key);
  return list != nullptr ? list->one_or_many() : std::span<const JsonValue>{};
}

}  // namespace

Key<Subject> include_dirs_key() {
  return {.name = "include_dirs",
          .read = [](const JsonValue& list,
                     Subject& s) { s.stated_include_dirs = read_texts(list, read_code_text); },
          .write = [](const Subject& s) { return unless_empty(s.stated_include_dirs); }};
}

Key<Subject> flags_key() { return list_key("flags", &Code::flags, read_code_text); }

const Keys<Subject>& body_keys() {
  static const Keys<Subject> own{
      {.name = "body",
       .read = [](const JsonValue& lines, Subject& s) { s.code.body = read_lines(lines); },
       .write = [](const Subject& s) { return s.code.body; }},
      text_key("src_type", &Code::src_type, read_code_text),
      text_key("dst_type", &Code::dst_type, read_code_text),
      {.name = "include",
       .read = read_includes,
       .write = [](const Subject& s) { return unless_empty(s.code.include); }},
      include_dirs_key(),
      text_key("preamble", &Code::preamble, read_lines),
      flags_key(),
      list_key("sources", &Code::sources, read_source_name),
      list_key("link", &Code::link, read_library),
      {.name = "compiler",
       .read = [](const JsonValue& value,
                  Subject& s) { s.code.compiler = read_word<Compiler>(value); },
       .write =
           [](const Subject& s) {
             return only_if(s.code.compiler != Compiler::automatic, word(s.code.compiler));
           }}};
  static const Keys<Subject> keys = joined({own, pattern_keys()});
  return keys;
}

void check_linked_code(const JsonValue& subject, const std::vector<DeviceKind>& on) {
  const auto runs_ptx = [](DeviceKind kind) { return traits_of(kind).runs_ptx; };
  const bool as_host_code = !std::ranges::all_of(on, runs_ptx);
  const bool as_ptx = std::ranges::any_of(on, runs_ptx);
  constexpr std::string_view help = R"(add "on": ["cpu"], or put device code in a .cu file)";
  int cuda_files = 0;
  for (const JsonValue& file : listed(subject, "sources")) {
    if (source_language(file.text) != Language::cuda) {
      if (!as_host_code) file.fail("this file is host code, and the case runs only on cuda", help);
    } else if (as_ptx && ++cuda_files > 1) {
      file.fail("on cuda, a subject has one .cu file at most, since device code is not linked",
                "list one file that includes the others");
    }
  }
  if (!as_host_code && !listed(subject, "link").empty())
    subject.at("link").fail("libraries are host code, and the case runs only on cuda", help);
}

}  // namespace convcheck
