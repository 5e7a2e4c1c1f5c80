#include "build/shared_library.hpp"

#include <elf.h>

#include <cstring>
#include <fstream>

namespace convcheck {
namespace {

// Reading outside the file gives zeros and empty names, and leaves the stream failed.
template <class Record>
Record record_at(std::istream& file, size_t offset) {
  Record record{};
  file.seekg(static_cast<std::streamoff>(offset))
      .read(reinterpret_cast<char*>(&record), sizeof record);
  return record;
}

std::string name_at(std::istream& file, size_t offset) {
  std::string name;
  std::getline(file.seekg(static_cast<std::streamoff>(offset)), name, '\0');
  return name;
}

template <class Record>
std::vector<Record> records_of(std::istream& file, const Elf64_Shdr& section) {
  std::vector<Record> records;
  for (size_t at = 0; at < section.sh_size && file; at += sizeof(Record))
    records.push_back(record_at<Record>(file, section.sh_offset + at));
  return records;
}

}  // namespace

std::optional<SharedLibrary> read_shared_library(const std::filesystem::path& path) {
  std::ifstream file(path, std::ios::binary);
  const auto header = record_at<Elf64_Ehdr>(file, 0);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN)
    return std::nullopt;
  const auto section_at = [&](size_t index) {
    return record_at<Elf64_Shdr>(file, header.e_shoff + index * sizeof(Elf64_Shdr));
  };
  SharedLibrary library{path};
  for (size_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr section = section_at(index);
    const size_t names = section_at(section.sh_link).sh_offset;
    if (section.sh_type == SHT_DYNAMIC) {
      for (const Elf64_Dyn& entry : records_of<Elf64_Dyn>(file, section)) {
        if (entry.d_tag == DT_SONAME) library.soname = name_at(file, names + entry.d_un.d_val);
      }
    } else if (section.sh_type == SHT_DYNSYM) {
      for (const Elf64_Sym& symbol : records_of<Elf64_Sym>(file, section)) {
        if (symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT)
          library.functions.push_back(name_at(file, names + symbol.st_name));
      }
    }
  }
  return library;
}

}  // namespace convcheck
