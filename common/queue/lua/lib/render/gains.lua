-- Which kinds of page a browser adds nothing to, for `render auto`. parser/render/chooser.h names
-- the kinds.
--
-- A stored format: the table `gains` has for each kind how many more of its pages must gain nothing
-- before the rest are left as they were sent.
local call = require("call")
local recent = require("recent")

local FIRST_PAGES, PAGES_AFTER_GAIN = 3, 32

local left = recent.new("gains", 20000)
local gains = {}
local told

call.on_begin(function()
  told = nil
end)

function gains.is_plain(kind)
  return tonumber(left.get(kind)) == 0
end

-- Has the parser told what is known of the kind.
function gains.tell(kind)
  told = told or {}
  told[kind] = (gains.is_plain(kind) and "-" or "+") .. kind .. "\n"
end

-- `step` is a step `compared`.
function gains.note(step)
  local before = tonumber(left.get(step.kind)) or FIRST_PAGES
  left.set(step.kind, step.has_gained and PAGES_AFTER_GAIN or math.max(before - 1, 0))
  gains.tell(step.kind)
end

-- The `render_kinds` of a reply `stage_turn`.
function gains.reply()
  local lines = {}
  for _, line in pairs(told or lines) do
    lines[#lines + 1] = line
  end
  return told and table.concat(lines)
end

return gains
