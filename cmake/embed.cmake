# Writes OUTPUT, which defines resources() over FILES (paths from ROOT). The assembler reads them.
set(blobs "")
set(rows "")
set(index 0)
foreach(file IN LISTS FILES)
  file(SIZE "${ROOT}/${file}" size)
  file(SHA1 "${ROOT}/${file}" hash) # So that a compiler cache sees the file change.
  string(APPEND blobs "asm(R\"(.pushsection .rodata\nconvcheck_resource_${index}: "
         ".incbin \"${ROOT}/${file}\"\n.byte 0 /* ${hash} */\n.popsection)\");\n"
         "extern \"C\" __attribute__((visibility(\"hidden\"))) "
         "const char convcheck_resource_${index}[];\n")
  string(APPEND rows "  {\"${file}\", {convcheck_resource_${index}, ${size}}},\n")
  math(EXPR index "${index} + 1")
endforeach()
file(WRITE "${OUTPUT}" "#include \"support/resources.hpp\"\n${blobs}"
     "static constexpr convcheck::Resource table[] = {\n${rows}};\n"
     "std::span<const convcheck::Resource> convcheck::resources() { return table; }\n")
