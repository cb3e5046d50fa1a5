-- Redis embeds Lua 5.1. require() is resolved when the scripts are bundled.
std = "lua51"
max_line_length = 100
read_globals = { "redis", "cjson", "cmsgpack", "struct" }
files["common/queue/lua/main.lua"] = { read_globals = { "scripts" } }
