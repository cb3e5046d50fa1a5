trawl_layer(trawl_renderer USES trawl_queue)
trawl_program(trawl-renderer trawl_renderer)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.js)
file(READ page/page.js hex HEX)
string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
file(CONFIGURE OUTPUT page_script.c CONTENT "const char PAGE_SCRIPT[] = {${bytes}0};\n")
target_sources(trawl_renderer PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/page_script.c)
