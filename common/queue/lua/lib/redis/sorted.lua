-- Sorted sets, as they are with this call's changes.
--
-- `changes` has the new score of each changed member, or false. `head` has the first members that
-- Redis has, as far as they were read, and `scores` those of their scores that were.
local call = require("call")

local sorted = {}
local opened

call.on_begin(function()
  opened = {}
end)

local function open(key)
  local set = opened[key]
  if not set then
    set = { changes = {}, changed = 0, head = {} }
    opened[key] = set
  end
  return set
end

-- A score of false removes the member.
function sorted.set(key, member, score)
  local set = open(key)
  set.changed = set.changed + (set.changes[member] == nil and 1 or 0)
  set.changes[member] = score
end

-- Returns up to `most` members whose score is at most `highest`: in order those that are unchanged,
-- and then the others.
function sorted.up_to(key, highest, most)
  local set, members, count = open(key), {}, 0
  local head = redis.call("ZRANGEBYSCORE", key, "-inf", highest, "LIMIT", "0", most + set.changed)
  local changes = set.changes
  set.head = #head > #set.head and head or set.head
  for i = 1, #head do
    if changes[head[i]] == nil and count < most then
      count = count + 1
      members[count] = head[i]
    end
  end
  for member, score in pairs(changes) do
    if score and score <= highest and count < most then
      count = count + 1
      members[count] = member
    end
  end
  return members
end

local function first_unchanged(key, set, command)
  local head, at = set.head, 1
  while true do
    while head[at] and set.changes[head[at]] ~= nil do
      at = at + 1
    end
    if (set.scores and set.scores[at]) or (not head[at] and set.is_whole) then
      return head[at], tonumber(head[at] and set.scores[at])
    end
    local wanted = set.stride or 1
    local more = redis.call(command, key, at - 1, at + wanted - 2, "WITHSCORES")
    set.scores, set.stride, set.is_whole = set.scores or {}, 2 * wanted, #more < 2 * wanted
    for i = 1, #more / 2 do
      head[at + i - 1], set.scores[at + i - 1] = more[2 * i - 1], more[2 * i]
    end
  end
end

local function first(key, command, sign)
  local set = open(key)
  local best, best_score = first_unchanged(key, set, command)
  for member, score in pairs(set.changes) do
    if score and (not best or sign * score < sign * best_score) then
      best, best_score = member, score
    end
  end
  return best, best_score
end

-- These return a member and its score, or nil. A set must be read from only one of its ends.
function sorted.lowest(key)
  return first(key, "ZRANGE", 1)
end

function sorted.highest(key)
  return first(key, "ZREVRANGE", -1)
end

function sorted.clear(key)
  opened[key] = { changes = {}, changed = 0, head = {}, is_whole = true }
  call.write("UNLINK", key)
end

call.on_commit(function()
  for key, set in pairs(opened) do
    if set.changed > 0 then
      local words, removed, count = {}, {}, 0
      for member, score in pairs(set.changes) do
        if score then
          -- Redis's own conversion of a number is far slower.
          words[count + 1] = score % 1 == 0 and string.format("%d", score) or score
          words[count + 2], count = member, count + 2
        else
          removed[#removed + 1] = member
        end
      end
      call.write_many("ZADD", key, words)
      call.write_many("ZREM", key, removed)
    end
  end
end)

return sorted
