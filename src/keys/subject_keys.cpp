#include "keys/subject_keys.hpp"

#include "cvt/form.hpp"
#include "patterns/code_pattern.hpp"

namespace convcheck {
namespace {

std::vector<CodePattern> read_patterns(const JsonValue& list) {
  std::vector<CodePattern> patterns;
  for (const JsonValue& entry : list.one_or_many()) {
    CodePattern& pattern = patterns.emplace_back();
    if (entry.kind == JsonValue::Kind::object) {
      entry.allow_keys({"pattern", "count"});
      pattern.pattern = entry.at("pattern").string();
      if (const JsonValue* count = entry.find("count")) {
        if (list.key != "emits") count->fail_at_key("only \"emits\" takes a count");
        pattern.count = static_cast<int>(count->integer(0, 1'000'000));
      }
    } else {
      pattern.pattern = entry.string();
    }
    with_place(entry, [&] { check_pattern(pattern); });
  }
  return patterns;
}

Json code_pattern_json(const CodePattern& entry) {
  return entry.count ? Json{{"pattern", entry.pattern}, {"count", *entry.count}}
                     : Json(entry.pattern);
}

const Keys<Subject>& cvt_keys() {
  static const Keys<Subject> keys =
      joined<Subject>({{{.name = "ptx",
                         .read =
                             [](const JsonValue& value, Subject& s) {
                               const std::string& name = value.string();
                               const PtxForm form =
                                   with_place(value, [&] { return parse_ptx_form(name); });
                               s.kind = CvtSubject{form.name};
                               s.code = ptx_code(form);
                             },
                         .write = [](const Subject& s) { return as<CvtSubject>(s)->form; }}},
                       pattern_keys()});
  return keys;
}

// One of each kind that a key names, which is all but the first.
const std::vector<SubjectKind>& named_kinds() {
  static const auto kinds = []<size_t... index>(std::index_sequence<index...>) {
    return std::vector{SubjectKind(std::in_place_index<index + 1>)...};
  }
  (std::make_index_sequence<std::variant_size_v<SubjectKind> - 1>{});
  return kinds;
}

// One that has nothing but its kind.
Subject blank_subject(const JsonValue& subject) {
  Subject blank;
  const JsonValue* named = nullptr;
  for (const SubjectKind& kind : named_kinds()) {
    const JsonValue* member = subject.find(keys_of(kind).front().name);
    if (member == nullptr) continue;
    if (named != nullptr)
      member->fail_at_key(
          "a subject has one kind, and this one is already " + in_quotes(named->key),
          "make two cases");
    named = member;
    blank.kind = kind;
  }
  return blank;
}

const JsonValue* key_of_another_kind(const JsonValue& subject, const SubjectKind& kind) {
  const KeyNames own = names_of(keys_of(kind));
  for (const JsonValue& member : subject.members()) {
    if (!has_name(own, member.key) && has_name(subject_key_names(), member.key)) return &member;
  }
  return nullptr;
}

void refuse_strange_keys(const JsonValue& subject, const Subject& blank) {
  subject.allow_keys(takes_arrays(blank) ? names_of(keys_of(blank.kind)) : subject_key_names());
  const JsonValue* stray = key_of_another_kind(subject, blank.kind);
  if (stray == nullptr) return;
  if (has_name(names_of(body_keys()), stray->key))
    stray->fail_at_key(in_quotes(stray->key) + " needs a \"body\"",
                       "add the statements that read src and write dst");
  stray->fail_at_key(in_quotes(stray->key) + R"( belongs to a "kernel" or a "python" subject)");
}

}  // namespace

const Keys<Subject>& keys_of(const SubjectKind& kind) {
  return *match(
      kind, [](const StockSubject&) { return &pattern_keys(); },
      [](const CvtSubject&) { return &cvt_keys(); },
      [](const BodySubject&) { return &body_keys(); },
      [](const KernelSubject&) { return &kernel_keys(); },
      [](const PythonSubject&) { return &python_keys(); });
}

const Keys<Subject>& pattern_keys() {
  const auto key = [](std::string_view name, std::vector<CodePattern> Subject::*patterns) {
    return Key<Subject>{
        .name = name,
        .read = [=](const JsonValue& list, Subject& s) { s.*patterns = read_patterns(list); },
        .write = [=](const Subject& s) { return unless_empty(s.*patterns, code_pattern_json); }};
  };
  static const Keys<Subject> keys{key("emits", &Subject::emits), key("forbids", &Subject::forbids)};
  return keys;
}

const KeyNames& subject_key_names() {
  static const KeyNames all = [] {
    KeyNames names;
    for (const SubjectKind& kind : named_kinds()) {
      for (const Key<Subject>& key : keys_of(kind)) add_name(names, key.name);
    }
    std::ranges::sort(names);
    return names;
  }();
  return all;
}

Subject read_subject(const JsonValue& subject, const std::filesystem::path& folder) {
  Subject result = blank_subject(subject);
  refuse_strange_keys(subject, result);
  if (as<StockSubject>(result) != nullptr) {
    read_keys(pattern_keys(), subject, result);
    if (has_patterns(result)) return result;
    subject.fail(
        "the subject is empty",
        R"(give it "body", "ptx", "kernel" or "python", or remove it to check the toolkit's own routine)");
  }
  read_keys(keys_of(result.kind), subject, result);
  if (!has_own_code(result)) return result;
  result.code.include_dirs = {folder};
  for (const std::string& dir : result.stated_include_dirs)
    result.code.include_dirs.push_back(folder / dir);
  if (ArraySubject* array = arrays_of(result)) {
    if (array->file.empty() ||
        array->file.find_first_of(std::string_view("\"\r\n\0", 4)) != std::string::npos)
      subject.fail(in_quotes(array->file) + " is not a file's name");
    array->path = folder / array->file;
    result.code.include = {array->file};
  }
  return result;
}

bool same_subject_kind(const JsonValue& subject, const JsonValue& defaults) {
  const Subject own = blank_subject(subject);
  const Subject shared = blank_subject(defaults);
  if (as<StockSubject>(own) != nullptr) return true;
  if (as<StockSubject>(shared) == nullptr) return own.kind.index() == shared.kind.index();
  // Defaults with no kind of their own belong to the kinds that know their keys.
  if (!takes_arrays(own)) return key_of_another_kind(defaults, own.kind) == nullptr;
  const KeyNames names = names_of(keys_of(own.kind));
  return std::ranges::all_of(defaults.members(),
                             [&](const JsonValue& member) { return has_name(names, member.key); });
}

}  // namespace convcheck
