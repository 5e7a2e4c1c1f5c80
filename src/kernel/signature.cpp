#include "kernel/signature.hpp"

#include <elf.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <set>

#include "build/compile.hpp"
#include "ptx/scanner.hpp"

namespace convcheck {
namespace {

int leading_number(std::string_view text) {
  int number = 0;
  std::from_chars(text.begin(), text.end(), number);
  return number;
}

// ".param .align 8 .b8 name[16]"
Parameter ptx_parameter(std::span<const ptx::Token> declaration) {
  Parameter parameter;
  for (const ptx::Token token : declaration) {
    if (token.size() < 3 || token[0] != '.' || std::strchr("usfb", token[1]) == nullptr) continue;
    parameter = {leading_number(token.substr(2)) / 8, token[1] == 'f'   ? Parameter::Type::real
                                                      : token[1] == 'b' ? Parameter::Type::unknown
                                                                        : Parameter::Type::integer};
    if (parameter.bytes != 0) break;
  }
  const auto bracket = std::ranges::find(declaration, "[");
  if (declaration.end() - bracket > 1) parameter.bytes *= leading_number(bracket[1]);
  return parameter;
}

// PTX gives a pointer and a 64-bit integer one type, so only their use tells them apart.
Parameter::Type type_by_use(std::string_view name, const ptx::Kernel& kernel,
                            Parameter::Type declared) {
  std::set<std::string_view> holders;  // The registers that hold it.
  for (const ptx::Statement& statement : kernel.statements) {
    // "opcode result, source", where the source may be in brackets.
    const std::span<const ptx::Token> words = ptx::unguarded(statement);
    if (words.size() < 4 || words[2] != ",") continue;
    const ptx::Token opcode = words[0];
    if (!opcode.starts_with("ld.") && !opcode.starts_with("cvta.")) continue;
    const ptx::Token source = words[words[3] == "[" && words.size() > 4 ? 4 : 3];
    const bool loads_parameter = opcode.starts_with("ld.param");
    if (loads_parameter ? source != name : !holders.contains(source)) continue;
    if (!loads_parameter) declared = Parameter::Type::integer_address;
    if (loads_parameter || opcode.starts_with("cvta.")) {
      holders.insert(words[1]);
    } else if (opcode.ends_with(".f32")) {
      return Parameter::Type::real_address;
    }
  }
  return declared;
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

Signatures ptx_signatures(std::string_view text) {
  Signatures kernels;
  const std::vector<ptx::Statement> statements = ptx::scan(text);
  for (const ptx::Kernel& kernel : ptx::kernels_of(statements)) {
    std::vector<Parameter>& parameters = kernels[std::string(kernel.name)] = {};
    for (const std::span<const ptx::Token> declaration : kernel.parameters) {
      Parameter& parameter = parameters.emplace_back(ptx_parameter(declaration));
      parameter.type = type_by_use(declaration.back(), kernel, parameter.type);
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

std::string without_other_kernels(std::string_view text, const std::string& entry) {
  const std::vector<ptx::Statement> statements = ptx::scan(text);
  std::string kept;
  const char* from = text.begin();
  for (const ptx::Kernel& other : ptx::kernels_of(statements)) {
    if (other.name == entry) continue;
    kept.append(from, other.statements.front().tokens.front().begin());
    from = other.statements.back().tokens.back().end();
  }
  return kept.append(from, text.end());
}

}  // namespace convcheck
