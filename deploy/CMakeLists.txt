# What is installed beside the programs, and the .deb.
get_property(programs GLOBAL PROPERTY TRAWL_PROGRAMS)

# The man pages are the programs' own help, so making them needs programs that run here.
if(NOT CMAKE_CROSSCOMPILING)
  set(man1 ${CMAKE_CURRENT_BINARY_DIR}/man1)
  add_custom_command(OUTPUT ${man1}/trawl.1.gz
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/man/generate ${CMAKE_RUNTIME_OUTPUT_DIRECTORY} ${man1}
            ${programs}
    DEPENDS ${programs} man/generate man/page.awk
    VERBATIM)
  add_custom_target(man ALL DEPENDS ${man1}/trawl.1.gz)
  install(DIRECTORY ${man1} TYPE MAN)
endif()

foreach(program ${programs})
  install(FILES completion.bash RENAME ${program}
          DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endforeach()
install(DIRECTORY systemd/ DESTINATION lib/systemd/system)
install(FILES alerts.yml redis.conf trawl.env DESTINATION ${CMAKE_INSTALL_DATADIR}/trawl)
install(DIRECTORY demo-site DESTINATION ${CMAKE_INSTALL_DATADIR}/trawl)
# The pages keep the layout of the source, so that their links resolve.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs TYPE DOC)
install(FILES ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CHANGELOG.md
              ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md TYPE DOC)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS packages.txt)
file(STRINGS packages.txt depends REGEX "^run ")
list(TRANSFORM depends REPLACE "^run +" "")
list(TRANSFORM depends REPLACE " +" " | ")
list(JOIN depends ", " CPACK_DEBIAN_PACKAGE_DEPENDS)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Trawl maintainers")
set(CPACK_PACKAGE_DESCRIPTION
    "Fetchers, parsers and updaters pass jobs through Redis, on one machine or\nmany, and keep what they find in SQLite or PostgreSQL.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION web)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "poppler-utils, poppler-data")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "chromium-headless-shell, postgresql")
include(CPack)
