trawl_layer(trawl_queue USES trawl_redis)

file(GLOB_RECURSE lua CONFIGURE_DEPENDS lua/*.lua)
set(bundle ${CMAKE_CURRENT_BINARY_DIR}/scripts.c)
add_custom_command(OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -DQUEUE=${CMAKE_CURRENT_SOURCE_DIR} -DOUT=${CMAKE_CURRENT_BINARY_DIR}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/bundle.cmake
  DEPENDS ${lua} bundle.cmake calls.cmake calls.def)
target_sources(trawl_queue PRIVATE ${bundle})
