-- Lists, as they are with this call's changes.
--
-- A list is `front` in reverse, then what Redis has less the first `dropped`, then `back` less its
-- first `back_dropped`. `read` has Redis's entries up to `known`, and `stored` is their number.
local call = require("call")

local lists = {}
local opened

call.on_begin(function()
  opened = {}
end)

-- Redis's own conversion of a number is far slower.
local function digits(number)
  return number == 0 and "0" or number == 1 and "1" or string.format("%d", number)
end

local function open(key)
  local list = opened[key]
  if not list then
    list = { dropped = 0, known = 0, back_dropped = 0 }
    opened[key] = list
  end
  return list
end

local function count_stored(key, list)
  list.stored = list.stored or redis.call("LLEN", key)
  return list.stored
end

local function read_up_to(key, list, last)
  local known = math.max(list.known, list.dropped)
  if known >= last or known >= (list.stored or last) then
    return
  end
  local more = redis.call("LRANGE", key, digits(known), digits(last - 1))
  if known == 0 then
    list.read = more
  else
    list.read = list.read or {}
    for i = 1, #more do
      list.read[known + i] = more[i]
    end
  end
  list.known = known + #more
  list.stored = list.known < last and list.known or list.stored
end

function lists.length(key)
  local list = open(key)
  return (list.front and #list.front or 0) + count_stored(key, list) - list.dropped
    + (list.back and #list.back or 0) - list.back_dropped
end

-- Returns the first entry, or nil.
function lists.first(key)
  local list = open(key)
  if list.front and list.front[1] then
    return list.front[#list.front]
  end
  read_up_to(key, list, list.dropped + 1)
  return list.known > list.dropped and list.read[list.dropped + 1]
    or list.back and list.back[list.back_dropped + 1]
end

-- Returns up to `most` of the first entries.
function lists.peek(key, most)
  local list, found, count = open(key), {}, 0
  local front, back = list.front or found, list.back
  for i = #front, math.max(#front - most + 1, 1), -1 do
    count = count + 1
    found[count] = front[i]
  end
  read_up_to(key, list, list.dropped + most - count)
  for i = list.dropped + 1, math.min(list.known, list.dropped + most - count) do
    count = count + 1
    found[count] = list.read[i]
  end
  for i = list.back_dropped + 1, back and math.min(#back, list.back_dropped + most - count) or 0 do
    count = count + 1
    found[count] = back[i]
  end
  return found
end

-- Removes the first `count` entries, which the list must have.
function lists.drop(key, count)
  local list = open(key)
  while count > 0 and list.front and table.remove(list.front) do
    count = count - 1
  end
  local left = list.known - list.dropped
  local from_stored = math.min(count,
    (count == 0 or count <= left) and count or count_stored(key, list) - list.dropped)
  list.dropped, list.back_dropped = list.dropped + from_stored,
    list.back_dropped + count - from_stored
end

-- Removes and returns up to `most` of the first entries.
function lists.pop(key, most)
  local found = lists.peek(key, most)
  lists.drop(key, #found)
  return found
end

function lists.push(key, entry)
  local list = open(key)
  local back = list.back
  if back then
    back[#back + 1] = entry
  else
    list.back = { entry }
  end
end

-- Takes over the list `entries`.
function lists.push_all(key, entries)
  local list = open(key)
  for i = 1, list.back and #entries or 0 do
    list.back[#list.back + 1] = entries[i]
  end
  list.back = list.back or entries
end

function lists.push_front(key, entry)
  local list = open(key)
  list.front = list.front or {}
  list.front[#list.front + 1] = entry
end

function lists.clear(key)
  opened[key] = { dropped = 0, known = 0, back_dropped = 0, stored = 0 }
  call.write("UNLINK", key)
end

-- Removes the last entry that equals `entry`. The other functions do not see this change.
function lists.remove(key, entry)
  local list = open(key)
  list.removed = list.removed or {}
  list.removed[#list.removed + 1] = entry
end

local function rest_of_back(list)
  local rest = list.back_dropped == 0 and list.back or {}
  for i = 1, rest ~= list.back and #list.back - list.back_dropped or 0 do
    rest[i] = list.back[list.back_dropped + i]
  end
  return rest
end

call.on_commit(function()
  for key, list in pairs(opened) do
    if list.dropped > 0 then
      call.write("LTRIM", key, digits(list.dropped), "-1")
    end
    if list.front then
      call.write_many("LPUSH", key, list.front)
    end
    if list.back then
      call.write_many("RPUSH", key, rest_of_back(list))
    end
    for i = 1, list.removed and #list.removed or 0 do
      call.write("LREM", key, "-1", list.removed[i])
    end
  end
end)

return lists
