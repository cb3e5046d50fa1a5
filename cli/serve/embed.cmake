# Writes each file in WEB to OUT as a row of DASHBOARD_FILES.
cmake_minimum_required(VERSION 3.20)

set(TYPE.html "text/html; charset=utf-8")
set(TYPE.css "text/css; charset=utf-8")
set(TYPE.mjs "text/javascript; charset=utf-8")
set(TYPE.svg "image/svg+xml")

set(arrays "#include \"cli/serve/routes/dashboard.h\"\n")
file(GLOB names RELATIVE ${WEB} ${WEB}/*.html ${WEB}/*.css ${WEB}/*.mjs ${WEB}/*.svg)
foreach(name ${names})
  file(READ ${WEB}/${name} hex HEX)
  string(REGEX REPLACE "(..)" "0x\\1," bytes "${hex}")
  string(MAKE_C_IDENTIFIER ${name} array)
  get_filename_component(suffix ${name} LAST_EXT)
  string(REPLACE "index.html" "" path "/${name}")
  string(APPEND arrays "static const unsigned char ${array}[] = {${bytes}};\n")
  string(APPEND rows "{{{\"GET\", \"${path}\", 0, dashboard_send, ROUTE_PUBLIC}}, "
                     "\"${TYPE${suffix}}\", ${array}, sizeof ${array}},\n")
endforeach()
file(WRITE ${OUT} "${arrays}const struct dashboard_file DASHBOARD_FILES[] = {\n${rows}{.size = 0}};\n")
