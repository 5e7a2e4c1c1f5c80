include(${CMAKE_CURRENT_LIST_DIR}/convcheck-targets.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/convcheck-tests.cmake)
