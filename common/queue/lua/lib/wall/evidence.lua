-- Weighs an origin's suspects. Pure; suspicion.lua explains the words.
local entry = require("entry")

local evidence = {}

local LEVEL_UNIT, VALUES = 2 ^ 40, 2 -- see common/core/refresh/look.h

function evidence.level_of(text)
  return math.floor((entry.look(text) or 0) / LEVEL_UNIT)
end

-- Whether a good page of the level `good` speaks for a suspect of `level`. Where that had values,
-- it must be of the same kind and lack no more fields, since a wall may guard one kind alone.
function evidence.covers(good, level)
  return good == level
    or (good > level and (level < VALUES or (good == level + 1 and level % 2 == 0)))
end

-- Whether the sign is of a page that has moved or changed, rather than of one that has failed.
local function is_soft(sign)
  return string.find(sign, " ", 1, true) ~= nil
end

-- Whether two answers could come from one wall.
function evidence.are_alike(a, b)
  local first, second = string.match(a, "^same (%x+)"), string.match(b, "^same (%x+)")
  return a == b or (first or second) ~= nil
    and (first or string.match(a, "^weak (%x+)")) == (second or string.match(b, "^weak (%x+)"))
end

-- Whether the answer to a check shows that none of `signs`, which are keys, is a wall's.
function evidence.clears(answer, signs)
  for sign in pairs(signs) do
    if evidence.are_alike(sign, answer.sign) then
      return false
    end
  end
  return answer.is_good or is_soft(answer.sign)
end

-- `good` has for each level the latest lease with a good page.
local function good_lease(good, suspect)
  local latest = 0
  for level, lease in pairs(good or {}) do
    latest = evidence.covers(level, suspect.level) and math.max(latest, lease) or latest
  end
  return latest
end

-- Divides suspects into those that are still in doubt, and those that a later request has cleared:
-- by a good page, or by one that has changed in a way of its own.
function evidence.sift(all, good)
  local kept, cleared, latest = {}, {}, nil
  for _, suspect in ipairs(all) do
    if is_soft(suspect.sign) and suspect.lease > (latest and latest.lease or 0) then
      latest = suspect
    end
  end
  for _, suspect in ipairs(all) do
    local is_cleared = good_lease(good, suspect) > suspect.serial
      or (latest and latest.lease > suspect.serial and is_soft(suspect.sign)
        and evidence.covers(latest.level, suspect.level)
        and not evidence.are_alike(suspect.sign, latest.sign))
    table.insert(is_cleared and cleared or kept, suspect)
  end
  return kept, cleared
end

-- How many answers like this one make a wall. Dead links often come several in a row.
local function many(suspect)
  if suspect.sign == "challenge" then
    return 1
  elseif suspect.sign == "gone" and suspect.level == 0 then
    return 32
  end
  return (suspect.sign == "gone" or suspect.level == 0) and 5 or 3
end

-- Sums up suspects, of which there must be some:
--
--   signs, targets  as keys
--   first, count    a suspect with the sign that is nearest to making a wall, and how many have it
--   many            how many it takes
--   level           of that suspect
--   is_harmful      believing one of them without a check could cost a row its content
function evidence.sum_up(all, good)
  local sum = { signs = {}, targets = {}, level = 0, count = 0, many = 1 }
  for _, suspect in ipairs(all) do
    local sign = suspect.sign
    local count = (sum.signs[sign] or 0) + 1
    sum.signs[sign], sum.targets[entry.target(suspect.entry)] = count, true
    if count / many(suspect) > sum.count / sum.many then
      sum.count, sum.many = count, many(suspect)
      sum.first = sum.first and sum.first.sign == sign and sum.first.level > suspect.level
        and sum.first or suspect
      sum.level = sum.first.level
    end
    sum.is_harmful = sum.is_harmful or (suspect.level > 0 and sign ~= "denied"
      and not string.find(sign, "^weak") and good_lease(good, suspect) < suspect.lease)
  end
  return sum
end

return evidence
