-- What a script can learn about the Redis server that runs it.
local server = {}

-- One field of INFO, or nil where an ACL forbids the command.
function server.info(section, field)
  local text = redis.acl_check_cmd("INFO", section) and redis.call("INFO", section)
  return text and string.match(text, "\n" .. field .. ":([^\r]*)") or nil
end

-- Returns what the key holds, if that is something other than `kind`.
function server.wrong_kind(key, kind)
  local found = redis.call("TYPE", key).ok
  return found ~= kind and found ~= "none" and found or nil
end

return server
