# One program for each test_*.c under a LAYER/. It links that layer alone, with what the layer itself uses.
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)
pkg_check_modules(brotlienc REQUIRED IMPORTED_TARGET libbrotlienc)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

file(GLOB_RECURSE sources RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS test_*.c)
foreach(source ${sources})
  string(REGEX MATCH "^[a-z]+" layer ${source})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE trawl_${layer} PkgConfig::cmocka PkgConfig::brotlienc)
  add_test(NAME ${name} COMMAND ${name})
endforeach()
