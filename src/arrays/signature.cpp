#include "arrays/signature.hpp"

#include <elf.h>

#include <cstring>
#include <iterator>
#include <set>
#include <sstream>

#include "build/compile.hpp"

namespace convcheck {
namespace {

constexpr std::string_view ptx_spaces = " \t\r\n";

// Strings go too: they hold file names, which could look like anything.
std::string without_comments(std::string_view ptx) {
  std::string code;
  for (size_t at = 0; at < ptx.size();) {
    const std::string_view rest = ptx.substr(at);
    const std::string_view closer = rest.starts_with("//")   ? "\n"
                                    : rest.starts_with("/*") ? "*/"
                                    : rest[0] == '"'         ? "\""
                                                             : "";
    if (closer.empty()) {
      code += ptx[at++];
    } else {
      at += std::min(rest.find(closer, closer.size()), rest.size()) + closer.size();
      code += '\n';
    }
  }
  return code;
}

// ".param .align 8 .b8 name[16]"
Parameter ptx_parameter(const std::string& declaration) {
  Parameter parameter;
  std::istringstream tokens(declaration);
  for (std::string token; parameter.bytes == 0 && std::getline(tokens, token, '.');) {
    if (token.size() < 2 || std::strchr("usfb", token[0]) == nullptr) continue;
    parameter = {static_cast<int>(std::strtol(&token[1], nullptr, 10) / 8),
                 token[0] == 'f'   ? Parameter::Type::real
                 : token[0] == 'b' ? Parameter::Type::unknown
                                   : Parameter::Type::integer};
  }
  if (const size_t bracket = declaration.find('['); bracket != std::string::npos) {
    parameter.bytes *= static_cast<int>(std::strtol(&declaration[bracket + 1], nullptr, 10));
  }
  return parameter;
}

// The words of each statement, without its punctuation. An address keeps its opening bracket.
std::vector<std::vector<std::string>> ptx_statements(std::string body) {
  std::ranges::replace_if(
      body, [](char c) { return std::strchr(",+]{}", c) != nullptr; }, ' ');
  std::vector<std::vector<std::string>> statements;
  std::istringstream all(body);
  for (std::string statement; std::getline(all, statement, ';');) {
    std::istringstream words(statement);
    statements.emplace_back(std::istream_iterator<std::string>(words),
                            std::istream_iterator<std::string>());
  }
  return statements;
}

// PTX gives a pointer and a 64-bit integer one type, so only their use tells them apart.
Parameter::Type type_by_use(const std::string& name,
                            const std::vector<std::vector<std::string>>& statements,
                            Parameter::Type declared) {
  std::set<std::string> holders;  // The registers that hold it.
  for (const std::vector<std::string>& words : statements) {
    const auto is_instruction = [](const std::string& word) {
      return word.starts_with("ld.") || word.starts_with("cvta.");
    };
    const auto at = std::ranges::find_if(words, is_instruction);
    if (words.end() - at < 3) continue;
    const std::string source = at[2].substr(at[2].starts_with('[') ? 1 : 0);
    if (at->starts_with("ld.param") ? source != name : !holders.contains(source)) continue;
    if (!at->starts_with("ld.param")) declared = Parameter::Type::integer_address;
    if (at->starts_with("cvta.") || at->starts_with("ld.param")) {
      holders.insert(at[1]);
    } else if (at->ends_with(".f32")) {
      return Parameter::Type::real_address;
    }
  }
  return declared;
}

struct PtxEntry {
  std::string name;
  std::string parameters;
  size_t start = 0;
  size_t end = 0;
};

std::vector<PtxEntry> ptx_entries(const std::string& code) {
  constexpr std::string_view keyword = ".entry";
  const auto skip_spaces = [&](size_t at) {
    return std::min(code.find_first_not_of(ptx_spaces, at), code.size());
  };
  const auto up_to = [&](size_t at, std::string_view letters) {
    return std::min(code.find_first_of(letters, at), code.size());
  };
  std::vector<PtxEntry> entries;
  for (size_t at = 0; (at = code.find(keyword, at)) != std::string::npos;) {
    PtxEntry& entry = entries.emplace_back(PtxEntry{.start = at});
    const size_t name = skip_spaces(at + keyword.size());
    at = up_to(name, " \t\r\n({;");
    entry.name = code.substr(name, at - name);
    if (at = skip_spaces(at); code[at] == '(') {
      const size_t close = up_to(at, ")");
      entry.parameters = code.substr(at + 1, close - at - 1);
      at = close;
    }
    // A declaration ends at its semicolon, and a definition at its last brace.
    at = up_to(at, "{;");
    for (int depth = code[at] == '{' ? 1 : 0; depth != 0 && at < code.size();) {
      at = up_to(at + 1, "{}");
      depth += code[at] == '{' ? 1 : -1;
    }
    entry.end = at;
  }
  return entries;
}

std::string_view cubin_part(std::string_view bytes, u64 at, u64 size) {
  if (at > bytes.size() || size > bytes.size() - at) throw BuildError("the cubin is cut short");
  return bytes.substr(at, size);
}

template <class Record>
Record cubin_record(std::string_view bytes, u64 at) {
  Record record;
  std::memcpy(&record, cubin_part(bytes, at, sizeof record).data(), sizeof record);
  return record;
}

// A kernel's .nv.info section is a list of attributes, among them one for each parameter.
std::vector<Parameter> cubin_parameters(std::string_view info) {
  struct Attribute {
    std::uint8_t format, name;
    std::uint16_t size;
  };
  struct ParameterAttribute {
    u32 index;
    std::uint16_t ordinal, offset;
    u32 flags;
  };
  constexpr int format_with_payload = 4;
  constexpr int parameter_attribute = 0x17;
  constexpr int size_shift = 18;
  std::vector<Parameter> parameters;
  for (u64 at = 0; at < info.size();) {
    const auto attribute = cubin_record<Attribute>(info, at);
    at += sizeof attribute;
    if (attribute.format != format_with_payload) continue;
    if (attribute.name == parameter_attribute) {
      const auto parameter = cubin_record<ParameterAttribute>(info, at);
      parameters.resize(std::max<size_t>(parameters.size(), parameter.ordinal + 1));
      parameters[parameter.ordinal].bytes = static_cast<int>(parameter.flags >> size_shift);
    }
    at += attribute.size;
  }
  return parameters;
}

}  // namespace

Signatures ptx_signatures(std::string_view ptx) {
  Signatures kernels;
  const std::string code = without_comments(ptx);
  for (const PtxEntry& entry : ptx_entries(code)) {
    std::vector<Parameter>& parameters = kernels[entry.name] = {};
    const auto statements = ptx_statements(code.substr(entry.start, entry.end - entry.start));
    std::istringstream list(entry.parameters);
    for (std::string declaration; std::getline(list >> std::ws, declaration, ',');) {
      Parameter& parameter = parameters.emplace_back(ptx_parameter(declaration));
      declaration.erase(declaration.find_last_not_of(ptx_spaces) + 1);
      const std::string name = declaration.substr(declaration.find_last_of(ptx_spaces) + 1);
      parameter.type = type_by_use(name, statements, parameter.type);
    }
  }
  return kernels;
}

Signatures cubin_signatures(std::string_view cubin) {
  if (!cubin.starts_with(ELFMAG) || cubin_record<Elf64_Ehdr>(cubin, 0).e_machine != EM_CUDA) {
    throw BuildError("the source is not a cubin; make one with nvcc -cubin");
  }
  const auto header = cubin_record<Elf64_Ehdr>(cubin, 0);
  const auto section = [&](u64 index) {
    return cubin_record<Elf64_Shdr>(cubin, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  const auto contents = [&](const Elf64_Shdr& one) {
    return cubin_part(cubin, one.sh_offset, one.sh_size);
  };
  const std::string_view names = contents(section(header.e_shstrndx));
  // The driver is given no size, and reads these too.
  cubin_part(cubin, header.e_phoff, u64{header.e_phnum} * header.e_phentsize);
  constexpr std::string_view prefix = ".nv.info.";
  Signatures kernels;
  for (u64 index = 0; index < header.e_shnum; ++index) {
    std::string_view name = names.substr(std::min<size_t>(section(index).sh_name, names.size()));
    name = name.substr(0, name.find('\0'));
    if (name.starts_with(prefix))
      kernels.emplace(name.substr(prefix.size()), cubin_parameters(contents(section(index))));
  }
  return kernels;
}

std::string without_other_kernels(std::string_view ptx, const std::string& entry) {
  const std::string code = without_comments(ptx);
  std::string kept;
  size_t from = 0;
  for (const PtxEntry& other : ptx_entries(code)) {
    if (other.name == entry) continue;
    kept += code.substr(from, other.start - from);
    from = other.end;
  }
  return kept + code.substr(from);
}

}  // namespace convcheck
