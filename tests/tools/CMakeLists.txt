# Programs that the tests and the benchmark run. They are not installed.
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})

function(trawl_tool name layer)
  add_executable(${name} ${name}.c)
  target_link_libraries(${name} PRIVATE ${layer})
  trawl_warn(${name})
endfunction()

trawl_tool(content_blocks trawl_parser)
trawl_tool(delay_server trawl_io)
trawl_tool(scanner_speed trawl_parser)

# make_release_fixtures.py compiles it without sanitizers. This target is for the linter.
add_library(past_clock MODULE EXCLUDE_FROM_ALL past_clock.c)
