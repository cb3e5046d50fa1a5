-- The seen set: 64-bit fingerprints in many small integer sets.
--
-- A set stays compact up to 512 members, so the sets multiply by linear hashing: one splits
-- whenever the mean passes LOAD, and the fullest then holds about twice that. Under `seen-for`
-- there are several generations of sets, and the oldest is dropped whole.
--
-- A stored format: its shape is packed by these names.
--
--   generations  the newest first: `id`, `count`, `base`, `split`, `began` and `touched`
--   forgotten    generations whose sets are still to be deleted
--   variants, marks, kinds   see recent.lua
local call = require("call")
local records = require("records")
local keys = require("keys")
local crawl = require("crawl")

local LOAD = 190
local SPANS = 4 -- a URL is forgotten at most a quarter of `seen-for` late
local SWEEP = 2000

local seen = {}
local shape
local changes -- by fingerprint: true if it joins the newest generation, false if it leaves any
local hashed -- by fingerprint, what hash_of() has given

call.on_begin(function()
  shape, changes, hashed = nil, {}, {}
end)

function seen.shape()
  if not shape then
    shape = records.get(keys.seen_state) or { generations = {}, forgotten = {} }
    records.put(keys.seen_state, shape)
  end
  return shape
end

-- A double cannot hold a fingerprint, but it can hold the last fifteen digits.
local function hash_of(fingerprint)
  local hash = math.abs(tonumber(string.sub(fingerprint, -15)))
  hashed[fingerprint] = hash
  return hash
end

local function bucket_key(generation, bucket)
  return string.format("%s%d:%d", keys.seen, generation.id, bucket)
end

local function bucket_of(generation, fingerprint)
  local hash = hashed[fingerprint] or hash_of(fingerprint)
  local bucket = hash % generation.base
  return bucket < generation.split and hash % (generation.base * 2) or bucket
end

local function is_in(generation, fingerprint)
  local key = bucket_key(generation, bucket_of(generation, fingerprint))
  return redis.call("SISMEMBER", key, fingerprint) == 1
end

function seen.has(fingerprint)
  if changes[fingerprint] ~= nil then
    return changes[fingerprint]
  end
  local generations = (shape or seen.shape()).generations
  for i = 1, #generations do
    if is_in(generations[i], fingerprint) then
      return true
    end
  end
  return false
end

local function newest()
  local generations, seen_for = seen.shape().generations, crawl.limits.seen_for
  local generation = generations[1]
  if not generation or (seen_for >= 0 and call.now > generation.began + seen_for / SPANS) then
    generation = { id = crawl.next_serial(), began = call.now, count = 0, base = 1, split = 0 }
    table.insert(generations, 1, generation)
  end
  generation.touched = call.now
  return generation
end

-- Adds a fingerprint to the newest generation. `is_new` says that seen.has() was false. Returns
-- whether it was added.
function seen.add(fingerprint, is_new)
  local generation = newest()
  if not is_new and (changes[fingerprint] or is_in(generation, fingerprint)) then
    return false
  end
  changes[fingerprint], generation.count = true, generation.count + 1
  return true
end

-- Undoes a seen.add() of an earlier call.
function seen.remove(fingerprint)
  for _, generation in ipairs(seen.shape().generations) do
    if is_in(generation, fingerprint) then
      call.write("SREM", bucket_key(generation, bucket_of(generation, fingerprint)), fingerprint)
      changes[fingerprint], generation.count = false, generation.count - 1
      return
    end
  end
end

local function sweep(forgotten)
  local generation = forgotten[1]
  local left, doomed = generation.left or generation.base + generation.split, {}
  generation.left = math.max(left - SWEEP, 0)
  for bucket = generation.left, left - 1 do
    doomed[#doomed + 1] = bucket_key(generation, bucket)
  end
  call.write_many("DEL", nil, doomed)
  if generation.left == 0 then
    table.remove(forgotten, 1)
  end
end

-- Drops the generations that have outlived `seen-for`, and frees a part of their memory. Returns
-- whether it dropped any.
function seen.forget()
  local generations, forgotten = seen.shape().generations, seen.shape().forgotten
  local seen_for, before = crawl.limits.seen_for, #forgotten
  local horizon = seen_for >= 0 and call.now - seen_for or 0
  while generations[1] and generations[#generations].touched < horizon do
    forgotten[#forgotten + 1] = table.remove(generations)
    crawl.renew_version() -- which empties the parsers' caches
  end
  local has_dropped = #forgotten > before
  if forgotten[1] then
    sweep(forgotten)
  end
  return has_dropped
end

local function file_under(buckets, generation, fingerprint)
  local bucket = bucket_of(generation, fingerprint)
  local members = buckets[bucket] or {}
  buckets[bucket], members[#members + 1] = members, fingerprint
end

-- Splits sets until the mean is within LOAD. Returns the members that must be stored anew.
local function grow(generation)
  local moved, sets, is_read = {}, generation.base + generation.split, {}
  while generation.count > LOAD * (generation.base + generation.split) do
    local from = generation.split
    if from < sets and not is_read[from] then
      is_read[from] = true
      for _, member in ipairs(redis.call("SMEMBERS", bucket_key(generation, from))) do
        moved[#moved + 1] = changes[member] == nil and member or nil
      end
      call.write("DEL", bucket_key(generation, from))
    end
    generation.split = from + 1
    if generation.split == generation.base then
      generation.base, generation.split = generation.base * 2, 0
    end
  end
  return moved
end

call.on_commit(function()
  if next(changes) == nil then
    return
  end
  local generation, buckets = shape.generations[1], {}
  for _, fingerprint in ipairs(grow(generation)) do
    file_under(buckets, generation, fingerprint)
  end
  for fingerprint, is_added in pairs(changes) do
    if is_added then
      file_under(buckets, generation, fingerprint)
    end
  end
  for bucket, members in pairs(buckets) do
    call.write_many("SADD", bucket_key(generation, bucket), members)
  end
end)

return seen
