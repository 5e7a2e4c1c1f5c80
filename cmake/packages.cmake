# What `cmake --install` and `cpack` deliver.
include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/convcheck)
write_basic_package_version_file(convcheck-config-version.cmake COMPATIBILITY SameMajorVersion)
install(TARGETS convcheck convcheck_oracle EXPORT convcheck)
install(EXPORT convcheck NAMESPACE convcheck:: FILE convcheck-targets.cmake
        DESTINATION ${package_folder})
install(FILES cmake/convcheck-config.cmake cmake/convcheck-tests.cmake
              ${PROJECT_BINARY_DIR}/convcheck-config-version.cmake DESTINATION ${package_folder})
install(DIRECTORY oracle/convcheck TYPE INCLUDE)
install(DIRECTORY docs examples TYPE DOC)
install(FILES README.md CHANGELOG.md TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The convcheck maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Proves numeric conversions right or wrong")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "g++ | c++-compiler")
include(CPack)
