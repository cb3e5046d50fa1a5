# Joins the Lua in QUEUE/lua into one function library for Redis, as OUT/library.lua, and embeds
# that in OUT/scripts.c. Redis has no require(), so each module is put once, after those that it
# requires. Comments and indentation are left out.
cmake_minimum_required(VERSION 3.20)
include(${QUEUE}/calls.cmake)

set(REQUIRE "local [a-z0-9_]+ = require\\(\"([a-z0-9_]+)\"\\)")

# Sets `text` to the file's code, and adds what it requires to `modules` and `included`.
function(resolve path)
  file(READ ${path} code)
  string(REGEX MATCHALL "${REQUIRE}" requires "${code}")
  foreach(line ${requires})
    string(REGEX REPLACE "${REQUIRE}" "\\1" module "${line}")
    if(NOT line MATCHES "^local ${module} ")
      message(FATAL_ERROR "${path}: a module's variable must have the module's name: ${line}")
    elseif(module IN_LIST ARGN)
      message(FATAL_ERROR "${path}: modules require each other: ${ARGN}")
    elseif(NOT module IN_LIST included)
      file(GLOB module_path ${QUEUE}/lua/lib/*/${module}.lua)
      if(module STREQUAL "calls")
        lua_calls(${QUEUE}/calls.def)
      else()
        resolve(${module_path} ${ARGN} ${module})
      endif()
      list(APPEND included ${module})
      string(APPEND modules "local ${module} = (function()\n${text}end)()\n")
    endif()
  endforeach()
  string(REGEX REPLACE "${REQUIRE}" "" code "${code}")
  string(REGEX REPLACE "\n *--[^\n]*" "" code "\n${code}")
  string(REGEX REPLACE "\n[ \n]+" "\n" code "${code}")
  set(text "${code}" PARENT_SCOPE)
  set(modules "${modules}" PARENT_SCOPE)
  set(included "${included}" PARENT_SCOPE)
endfunction()

resolve(${QUEUE}/lua/main.lua)
set(main "${text}")
file(GLOB paths ${QUEUE}/lua/scripts/*/*.lua)
foreach(path ${paths})
  resolve(${path})
  get_filename_component(name ${path} NAME_WE)
  string(TOUPPER ${name} upper)
  string(APPEND scripts "scripts.${name} = (function()\n${text}end)()\n")
  string(APPEND constants "const struct script SCRIPT_${upper} = {&LIBRARY, \"${name}\"};\n")
endforeach()

# A global is found through a metatable, and its member by another search. A local costs neither.
set(code "${modules}local scripts = {}\n${scripts}${main}")
set(aliases "local ipairs, pairs, next, tonumber, unpack = ipairs, pairs, next, tonumber, unpack\n")
foreach(name math.max math.min string.find string.match string.format string.byte cmsgpack.pack
        cmsgpack.unpack struct.unpack redis.call)
  string(REPLACE "." "_" alias ${name})
  string(REPLACE "${name}(" "${alias}(" code "${code}")
  string(APPEND aliases "local ${alias} = ${name}\n")
endforeach()

# Redis offers a library none of Lua's own until a function is called, so the first call loads the
# modules. At maxmemory the scripts must still run, or nothing could drain. They hold back by
# themselves.
set(body "local function load(redis)\n${aliases}${code}end\n")
string(SHA1 digest "${body}")
string(SUBSTRING ${digest} 0 16 digest)
set(name trawl_${digest})
set(source "#!lua name=${name}\n${body}local run
redis.register_function({ function_name = '${name}', flags = { 'allow-oom' },
callback = function(keys, words) run = run or load(redis) return run(keys, words) end })\n")
file(WRITE ${OUT}/library.lua "${source}")

string(HEX "${source}" hex)
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
file(WRITE ${OUT}/scripts.c "#include \"common/queue/scripts.h\"
static const struct library LIBRARY = {\"${name}\", \"${bytes}\",
    \"_state\", &SCRIPT_MIGRATE, &SCRIPT_MSET};
${constants}")
