-- Makes a call take effect whole or not at all, though Redis does not roll back.
--
-- A script only reads from Redis, and decides in memory. Its writes are queued, and made together
-- when it has ended without an error. records.lua, lists.lua, hashes.lua and sorted.lua show a
-- script its own changes meanwhile.
--
-- A write can still fail, as when an ACL forbids its command. The rest of the writes are then
-- stored, and every later call makes them before it reads anything.
local MOST_WORDS = 1000 -- in one command; Lua cannot unpack many more. It keeps pairs whole.

local call = {
  now = nil, -- milliseconds since 1970, with a fraction
}
local resets, flushes = {}, {}
local writes, expiries, unfinished_key

-- Modules outlive a call. This registers a function that makes one forget the last call.
function call.on_begin(reset)
  resets[#resets + 1] = reset
end

-- Registers a function that queues what a module has gathered. A module's function runs before
-- those of the modules that it requires.
function call.on_commit(flush)
  flushes[#flushes + 1] = flush
end

-- Ends the call with an error reply, and without any of its writes.
function call.refuse(text)
  error(text, 0)
end

function call.write(...)
  writes[#writes + 1] = { ... }
end

local function add_parts(queue, command, key, words)
  for first = 1, #words, MOST_WORDS do
    local last = math.min(first + MOST_WORDS - 1, #words)
    queue[#queue + 1] = key and { command, key, unpack(words, first, last) }
      or { command, unpack(words, first, last) }
  end
end

-- Queues the command for any number of `words`, or for none. `key` may be nil.
function call.write_many(command, key, words)
  add_parts(writes, command, key, words)
end

-- Queues an MSET before all other writes. Crawls share some of its keys, and another crawl may
-- change those at any time, so they must not be left among the writes that are made later.
function call.set_first(keys_and_values)
  local queue = {}
  add_parts(queue, "MSET", nil, keys_and_values)
  for i, write in ipairs(queue) do
    table.insert(writes, i, write)
  end
end

-- Sets the key's time to live, after all other writes.
function call.expire(key, ms)
  expiries[key] = ms
end

local function make_writes(queue, is_begun)
  for i = 1, #queue do
    local result = redis.pcall(unpack(queue[i]))
    -- A list that is to be renamed may have expired while its write was waiting.
    if type(result) == "table" and result.err and not string.find(result.err, "no such key") then
      if is_begun or i > 1 then
        local rest = {}
        for j = i, #queue do
          rest[#rest + 1] = queue[j]
        end
        redis.call("SET", unfinished_key, cmsgpack.pack(rest))
      end
      call.refuse(string.format("REFUSED Redis refuses %s on %s (%s); nothing is lost, and the "
        .. "crawl goes on once that is mended", queue[i][1], queue[i][2], result.err))
    end
  end
end

-- `key` is where unfinished writes are stored.
function call.begin(key)
  local time = redis.call("TIME")
  call.now, unfinished_key, writes, expiries = time[1] * 1000 + time[2] / 1000, key, {}, {}
  for i = 1, #resets do
    resets[i]()
  end
  local unfinished = redis.call("GET", key)
  if unfinished then
    redis.call("DEL", key)
    make_writes(cmsgpack.unpack(unfinished), true)
  end
end

function call.commit()
  for i = #flushes, 1, -1 do
    flushes[i]()
  end
  for key, ms in pairs(expiries) do
    writes[#writes + 1] = { "PEXPIRE", key, ms }
  end
  make_writes(writes)
end

return call
