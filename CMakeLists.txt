cmake_minimum_required(VERSION 3.20)
project(trawl VERSION 0.2.0 LANGUAGES C DESCRIPTION "A distributed web crawler")

option(TRAWL_STRICT "Fail on any warning in the product's source" OFF)
option(TRAWL_SANITIZE "Build with ASan and UBSan" OFF)
option(TRAWL_TESTS "Build the unit tests and test tools" OFF)
option(TRAWL_FUZZ "Build the libFuzzer targets (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(CheckIPOSupported)
include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)

include_directories(${PROJECT_SOURCE_DIR})
add_compile_definitions(_GNU_SOURCE TRAWL_VERSION="${PROJECT_VERSION}")
add_link_options(LINKER:--as-needed)
if(TRAWL_SANITIZE OR TRAWL_FUZZ)
  add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all
                      -fno-omit-frame-pointer)
  add_link_options(-fsanitize=address,undefined)
endif()
if(TRAWL_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link)
endif()
if(NOT (TRAWL_SANITIZE OR TRAWL_FUZZ OR DEFINED CMAKE_INTERPROCEDURAL_OPTIMIZATION))
  check_ipo_supported(RESULT CMAKE_INTERPROCEDURAL_OPTIMIZATION_RELEASE)
endif()

function(trawl_warn target)
  if(TRAWL_STRICT)
    target_compile_options(${target} PRIVATE -Wall -Wextra -Wconversion -Werror)
    # With link-time optimisation alone, GCC skips the passes that find overflows and unset values.
    target_compile_options(${target} PRIVATE $<$<C_COMPILER_ID:GNU>:-ffat-lto-objects>)
  endif()
endfunction()

# A layer: the current folder's C files but main.c, as a library that may call only the layers
# in USES and the pkg-config modules in PACKAGES.
function(trawl_layer name)
  cmake_parse_arguments(ARG "" "" "USES;PACKAGES" ${ARGN})
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)
  list(FILTER sources EXCLUDE REGEX "/main\\.c$")
  add_library(${name} STATIC ${sources})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
  foreach(package ${ARG_PACKAGES})
    pkg_check_modules(${package} REQUIRED IMPORTED_TARGET GLOBAL ${package})
    target_link_libraries(${name} PUBLIC PkgConfig::${package})
  endforeach()
  trawl_warn(${name})
endfunction()

# libcurl and SQLite make many small allocations, for which mimalloc takes a tenth less of a crawl's
# time than glibc. The sanitizers need their own allocator.
find_library(MIMALLOC mimalloc)

function(trawl_program name layer)
  add_executable(${name} main.c)
  if(MIMALLOC AND NOT (TRAWL_SANITIZE OR TRAWL_FUZZ))
    target_link_libraries(${name} PRIVATE -Wl,--no-as-needed ${MIMALLOC} -Wl,--as-needed)
  endif()
  target_link_libraries(${name} PRIVATE ${layer})
  trawl_warn(${name})
  install(TARGETS ${name})
  set_property(GLOBAL APPEND PROPERTY TRAWL_PROGRAMS ${name})
endfunction()

foreach(folder common/core common/io common/redis common/queue common/store common/export
               fetcher parser updater renderer cli)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(deploy)

if(TRAWL_TESTS)
  enable_testing()
  add_subdirectory(tests/unit)
  add_subdirectory(tests/tools)
endif()
if(TRAWL_FUZZ)
  add_subdirectory(tests/fuzz)
endif()
