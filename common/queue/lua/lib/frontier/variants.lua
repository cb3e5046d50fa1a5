-- For max-query-variants: how many links with a query each path has had. Only the paths that were
-- met lately are remembered.
local recent = require("recent")

local counts = recent.new("variants", 5000)
local variants = { forget = counts.forget }

function variants.count(path)
  return tonumber(counts.get(path) or 0)
end

-- Counts a link, unless the path has had `most`. Returns whether it was counted.
function variants.add(path, most)
  local count = variants.count(path)
  counts.set(path, count < most and count + 1 or count)
  return count < most
end

return variants
