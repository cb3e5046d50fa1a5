trawl_layer(trawl_cli USES trawl_fetcher trawl_parser trawl_updater trawl_renderer trawl_export
  PACKAGES yaml-0.1 libmicrohttpd)
trawl_program(trawl trawl_cli)

file(GLOB web CONFIGURE_DEPENDS serve/web/*)
set(embedded ${CMAKE_CURRENT_BINARY_DIR}/dashboard_files.c)
add_custom_command(OUTPUT ${embedded}
  COMMAND ${CMAKE_COMMAND} -DWEB=${CMAKE_CURRENT_SOURCE_DIR}/serve/web -DOUT=${embedded}
          -P ${CMAKE_CURRENT_SOURCE_DIR}/serve/embed.cmake
  DEPENDS ${web} serve/embed.cmake)
target_sources(trawl_cli PRIVATE ${embedded})
