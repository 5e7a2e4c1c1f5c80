#include "ledger/schema.hpp"

#include <fmt/format.h>

#include <charconv>
#include <limits>

#include "ledger/shard.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

constexpr std::uint64_t ledger_version = 1;

template <class T>
class ValueCodec : public Codec {
 public:
  bool is_initial(const void* object, const void* initial) const override {
    if constexpr (requires(const T& container) { container.empty(); }) {
      return as(object).empty();
    } else {
      return as(object) == as(initial);
    }
  }

 protected:
  static T& as(void* object) { return *static_cast<T*>(object); }
  static const T& as(const void* object) { return *static_cast<const T*>(object); }
};

// A struct's fields, in the order in which they are written. At most 64.
template <class T>
std::span<const JsonField> fields_of();

template <class T>
class CodecOf : public StructCodec {
 public:
  CodecOf() : StructCodec(fields_of<T>(), &initial_value_) {}

 private:
  T initial_value_{};
};

template <class AnyCodec>
const AnyCodec* instance() {
  static const AnyCodec codec;
  return &codec;
}

template <>
class CodecOf<std::string> : public ValueCodec<std::string> {
 public:
  std::string expected() const override { return "a string"; }
  void write(const void* object, std::string& out) const override {
    write_json_string(as(object), out);
  }
  void read_text(void* object, std::string_view text) const override { as(object) = text; }
};

template <>
class CodecOf<bool> : public ValueCodec<bool> {
 public:
  std::string expected() const override { return "true or false"; }
  void write(const void* object, std::string& out) const override {
    out += as(object) ? "true" : "false";
  }
  void read_flag(void* object, bool flag) const override { as(object) = flag; }
};

template <class T>
requires std::is_integral_v<T>
class CodecOf<T> : public ValueCodec<T> {
 public:
  std::string expected() const override {
    return fmt::format("a whole number from 0 to {}", std::numeric_limits<T>::max());
  }
  void write(const void* object, std::string& out) const override {
    out += fmt::format_int(this->as(object)).c_str();
  }
  void read_count(void* object, std::uint64_t count) const override {
    if (count > static_cast<std::uint64_t>(std::numeric_limits<T>::max())) this->refuse();
    this->as(object) = static_cast<T>(count);
  }
};

class ExponentCodec : public CodecOf<int> {
 public:
  std::string expected() const override { return "a whole number"; }
  void read_negative(void* object, int number) const override { as(object) = number; }
};

template <class T>
requires std::is_enum_v<T>
class CodecOf<T> : public ValueCodec<T> {
 public:
  std::string expected() const override {
    return fmt::format("one of {}", fmt::join(words<T>, ", "));
  }
  void write(const void* object, std::string& out) const override {
    write_json_string(word(this->as(object)), out);
  }
  void read_text(void* object, std::string_view text) const override {
    const std::optional<T> value = find_word<T>(text);
    if (!value) throw ShapeError(fmt::format("unknown word {:?}: expected {}", text, expected()));
    this->as(object) = *value;
  }
};

template <>
class CodecOf<Shard> : public ValueCodec<Shard> {
 public:
  std::string expected() const override { return "a shard, such as \"1/4\""; }
  void write(const void* object, std::string& out) const override {
    write_json_string(shard_text(as(object)), out);
  }
  void read_text(void* object, std::string_view text) const override {
    const std::optional<Shard> shard = find_shard(text);
    if (!shard) refuse();
    as(object) = *shard;
  }
};

template <class T>
class CodecOf<std::vector<T>> : public ValueCodec<std::vector<T>> {
 public:
  std::string expected() const override { return "an array"; }
  void write(const void* object, std::string& out) const override {
    write_elements(object, "", ", ", out);
    out += ']';
  }
  JsonContainer container() const override { return JsonContainer::array; }
  JsonSlot read_child(void* object, std::string_view /*key*/,
                      std::uint64_t& /*seen*/) const override {
    return {&this->as(object).emplace_back(), element_};
  }

 protected:
  void write_elements(const void* object, std::string_view lead, std::string_view separator,
                      std::string& out) const {
    out += '[';
    for (const T& element : this->as(object)) {
      out += lead;
      element_->write(&element, out);
      lead = separator;
    }
  }

 private:
  const Codec* element_ = instance<CodecOf<T>>();
};

// An array with one element a line, so that `git diff` reads well.
template <class T>
class LinesCodec : public CodecOf<std::vector<T>> {
 public:
  void write(const void* object, std::string& out) const override {
    this->write_elements(object, "\n    ", ",\n    ", out);
    out += this->as(object).empty() ? "]" : "\n  ]";
  }
};

using TextMap = std::map<std::string, std::string>;

template <>
class CodecOf<TextMap> : public ValueCodec<TextMap> {
 public:
  std::string expected() const override { return "an object"; }
  void write(const void* object, std::string& out) const override {
    out += '{';
    std::string_view lead;
    for (const auto& [key, value] : as(object)) {
      out += lead;
      write_json_string(key, out);
      out += ": ";
      write_json_string(value, out);
      lead = ", ";
    }
    out += '}';
  }
  JsonContainer container() const override { return JsonContainer::object; }
  JsonSlot read_child(void* object, std::string_view key, std::uint64_t& /*seen*/) const override {
    const auto [entry, is_new] = as(object).try_emplace(std::string(key));
    if (!is_new) throw ShapeError(fmt::format("duplicate key {:?}", key));
    return {&entry->second, instance<CodecOf<std::string>>()};
  }
};

// Text, because jq and JavaScript round numbers past 2^53.
class DigestCodec : public ValueCodec<std::uint64_t> {
 public:
  std::string expected() const override { return "a string of up to 16 hex digits"; }
  void write(const void* object, std::string& out) const override {
    fmt::format_to(std::back_inserter(out), "\"0x{:016x}\"", as(object));
  }
  void read_text(void* object, std::string_view text) const override {
    if (text.starts_with("0x")) text.remove_prefix(2);
    const auto [end, error] = std::from_chars(text.begin(), text.end(), as(object), 16);
    if (error != std::errc{} || end != text.end()) refuse();
  }
};

// The version belongs to the file, and has no member.
class VersionCodec : public Codec {
 public:
  std::string expected() const override { return "a version number"; }
  void write(const void* /*object*/, std::string& out) const override {
    out += std::to_string(ledger_version);
  }
  bool is_initial(const void* /*object*/, const void* /*initial*/) const override { return false; }
  void read_count(void* /*object*/, std::uint64_t version) const override {
    if (version == ledger_version) return;
    throw ShapeError(fmt::format("unknown ledger version {}: this convcheck reads version {}",
                                 version, ledger_version));
  }
};

template <class Owner, class T>
Owner owner_of(T Owner::*);
template <class Owner, class T>
T type_of(T Owner::*);

template <auto member, class MemberCodec = CodecOf<decltype(type_of(member))>>
JsonField field(std::string_view key, Presence presence = Presence::optional) {
  return {key, presence, instance<MemberCodec>(), [](void* object) -> void* {
            return &(static_cast<decltype(owner_of(member))*>(object)->*member);
          }};
}

using enum Presence;

template <>
std::span<const JsonField> fields_of<DeviceEntry>() {
  static const std::array fields{
      field<&DeviceEntry::id>("id", required),  // It gives the kind too.
      field<&DeviceEntry::model>("model", written),
      field<&DeviceEntry::architecture>("architecture", written),
      field<&DeviceEntry::driver>("driver", written),
      field<&DeviceEntry::toolkit>("toolkit", written),
      field<&DeviceEntry::compiler>("compiler"),
      field<&DeviceEntry::unusable>("unusable"),
      field<&DeviceEntry::runner>("runner"),
      field<&DeviceEntry::load>("load"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Terms>() {
  static const std::array fields{
      field<&Terms::rule>("rule"),
      field<&Terms::code>("code"),
      field<&Terms::checks>("checks"),
      field<&Terms::waives>("waives"),
      field<&Terms::min>("min"),
      field<&Terms::max>("max"),
      field<&Terms::approximate_ulps>("approximate_ulps"),
      field<&Terms::arch>("arch"),
      field<&Terms::min_toolkit>("min_toolkit"),
      field<&Terms::arrays>("arrays"),
      field<&Terms::src_align>("src_align"),
      field<&Terms::dst_align>("dst_align"),
      field<&Terms::multiple_of>("multiple_of"),
      field<&Terms::min_length>("min_length"),
      field<&Terms::large>("large"),
  };
  return fields;
}

// Terms that are all defaults are written as {}, which tells them from none.
class TermsCodec : public ValueCodec<std::optional<Terms>> {
 public:
  std::string expected() const override { return "an object"; }
  void write(const void* object, std::string& out) const override {
    if (const std::optional<Terms>& terms = as(object)) members_->write(&*terms, out);
  }
  JsonContainer container() const override { return JsonContainer::object; }
  void read_start(void* object) const override { as(object).emplace(); }
  JsonSlot read_child(void* object, std::string_view key, std::uint64_t& seen) const override {
    std::optional<Terms>& terms = as(object);
    if (!terms) refuse();
    return members_->read_child(&*terms, key, seen);
  }

 private:
  const Codec* members_ = instance<CodecOf<Terms>>();
};

template <>
std::span<const JsonField> fields_of<CaseEntry>() {
  static const std::array fields{
      field<&CaseEntry::id>("id", required),
      field<&CaseEntry::on>("on", required),
      field<&CaseEntry::from>("from"),
      field<&CaseEntry::to>("to"),
      field<&CaseEntry::modes>("modes"),
      field<&CaseEntry::file>("file"),
      field<&CaseEntry::line>("line"),
      field<&CaseEntry::note>("note"),
      field<&CaseEntry::digest>("digest"),
      field<&CaseEntry::demands>("demands"),
      field<&CaseEntry::witnesses>("witnesses"),
      field<&CaseEntry::known_failures>("known_failures"),
      field<&CaseEntry::terms, TermsCodec>("terms"),
      field<&CaseEntry::sources>("sources"),
      field<&CaseEntry::absent>("absent"),
      field<&CaseEntry::unsteady>("unsteady"),
      field<&CaseEntry::uncommitted>("uncommitted"),
      field<&CaseEntry::scanned>("scanned"),
      field<&CaseEntry::routine>("routine"),
      field<&CaseEntry::conflicting>("conflicting"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<AbsentList>() {
  static const std::array fields{
      field<&AbsentList::id>("id", required),
      field<&AbsentList::paths>("paths", required),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Finding>() {
  static const std::array fields{
      field<&Finding::kind>("kind", required),   field<&Finding::in>("in", written),
      field<&Finding::want>("want", written),    field<&Finding::got>("got", written),
      field<&Finding::rbits>("rbits"),           field<&Finding::scale>("scale"),
      field<&Finding::zero_point>("zero_point"), field<&Finding::block_scale>("block_scale"),
      field<&Finding::lanes>("lanes"),           field<&Finding::constant>("constant"),
      field<&Finding::message>("message"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Diagnosis>() {
  static const std::array fields{
      field<&Diagnosis::kind>("kind", required),
      field<&Diagnosis::text>("text", required),
      field<&Diagnosis::matched>("matched"),
      field<&Diagnosis::declare>("declare"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<ClassCount>() {
  static const std::array fields{
      field<&ClassCount::name>("class", required),
      field<&ClassCount::count>("count", required),
      field<&ClassCount::witness>("witness", written),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Breakdown>() {
  static const std::array fields{
      field<&Breakdown::inputs>("inputs", required),
      field<&Breakdown::classes>("classes", written),
      field<&Breakdown::lanes>("lanes", written),
      field<&Breakdown::lowest_exponent, ExponentCodec>("lowest_exponent", written),
      field<&Breakdown::exponents>("exponents", written),
      field<&Breakdown::worst_ulps>("worst_ulps", written),
  };
  return fields;
}

class BreakdownCodec : public CodecOf<Breakdown> {
 public:
  bool is_initial(const void* object, const void* /*initial*/) const override {
    return static_cast<const Breakdown*>(object)->classes.empty();
  }
};

template <>
std::span<const JsonField> fields_of<Sample>() {
  static const std::array fields{
      field<&Sample::in>("in", required),
      field<&Sample::out>("out", required),
      field<&Sample::constant>("constant"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Counts>() {
  static const std::array fields{
      field<&Counts::inputs>("inputs", required),
      field<&Counts::mismatches>("mismatches", written),
      field<&Counts::clobbers>("clobbers"),
      field<&Counts::overruns>("overruns"),
  };
  return fields;
}

class CountsCodec : public CodecOf<Counts> {
 public:
  bool is_initial(const void* object, const void* /*initial*/) const override {
    return *static_cast<const Counts*>(object) == Counts{};
  }
};

template <>
std::span<const JsonField> fields_of<Row>() {
  static const std::array fields{
      field<&Row::case_id>("case", required),
      field<&Row::device>("device", required),
      field<&Row::status>("status", required),
      field<&Row::reason>("reason"),
      field<&Row::known>("known", written),
      field<&Row::unexpected_pass>("unexpected_pass", written),
      field<&Row::coverage>("coverage", written),
      field<&Row::inputs>("inputs", written),
      field<&Row::excluded>("excluded"),
      field<&Row::mismatches>("mismatches", written),
      field<&Row::clobbers>("clobbers"),
      field<&Row::overruns>("overruns"),
      field<&Row::witnessed, CountsCodec>("witnessed"),
      field<&Row::directed, CountsCodec>("directed"),
      field<&Row::swept, CountsCodec>("swept"),
      field<&Row::statistical>("statistical"),
      field<&Row::subject>("subject"),
      field<&Row::frameworks>("frameworks"),
      field<&Row::message>("message"),
      field<&Row::findings>("findings", written),
      field<&Row::diagnosis>("diagnosis", written),
      field<&Row::breakdown, BreakdownCodec>("breakdown"),
      field<&Row::replay>("replay"),
      field<&Row::digest, DigestCodec>("digest", written),
      field<&Row::samples>("samples"),
      field<&Row::case_digest>("case_digest"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Request>() {
  static const std::array fields{
      field<&Request::devices>("devices", written),
      field<&Request::filters>("filters", written),
      field<&Request::inputs>("inputs", required),
      field<&Request::load>("load", written),
      field<&Request::generator>("generator", written),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<LedgerPart>() {
  static const std::array fields{
      field<&LedgerPart::runner>("runner", required),
      field<&LedgerPart::shard>("shard", required),
      field<&LedgerPart::complete>("complete", required),
      field<&LedgerPart::tool>("tool"),
      field<&LedgerPart::commit>("commit"),
      field<&LedgerPart::commit_compared>("commit_compared"),
      field<&LedgerPart::ci_run>("ci_run"),
      field<&LedgerPart::asked>("asked", required),
      field<&LedgerPart::plan>("plan", required),
      field<&LedgerPart::devices>("devices", required),
      field<&LedgerPart::missing_rows>("missing_rows"),
  };
  return fields;
}

template <>
std::span<const JsonField> fields_of<Ledger>() {
  static const std::array fields{
      JsonField{"version", required, instance<VersionCodec>(), [](void* object) { return object; }},
      field<&Ledger::complete>("complete", required),
      field<&Ledger::tool>("tool", written),
      field<&Ledger::commit>("commit", written),
      field<&Ledger::commit_compared>("commit_compared"),
      field<&Ledger::ci_run>("ci_run"),
      field<&Ledger::runner>("runner", written),
      field<&Ledger::shard>("shard", required),
      field<&Ledger::asked>("asked", required),
      field<&Ledger::parts, LinesCodec<LedgerPart>>("parts"),
      field<&Ledger::devices, LinesCodec<DeviceEntry>>("devices", required),
      field<&Ledger::cases, LinesCodec<CaseEntry>>("cases", required),
      field<&Ledger::absent, LinesCodec<AbsentList>>("absent"),
      field<&Ledger::results, LinesCodec<Row>>("results", required),
  };
  return fields;
}

}  // namespace

const StructCodec& ledger_codec() { return *instance<CodecOf<Ledger>>(); }
const StructCodec& case_codec() { return *instance<CodecOf<CaseEntry>>(); }
const StructCodec& row_codec() { return *instance<CodecOf<Row>>(); }

}  // namespace convcheck
