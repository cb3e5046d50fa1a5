-- Admits the entries of users' lists, and tells a producer of a job that never enters the crawl.
local call = require("call")
local args = require("args")
local crawl = require("crawl")
local meter = require("meter")
local user_lists = require("user_lists")
local share = require("share")
local admission = require("admission")
local inbox_cancels = require("inbox_cancels")

local pushed = {
  answers = nil, -- how many results this call has pushed
}

call.on_begin(function()
  pushed.answers = 0
end)

local function answer(result)
  user_lists.result(result)
  pushed.answers = pushed.answers + 1
end

local function reject(rejection)
  user_lists.add_dead(rejection.dead)
  user_lists.reply(rejection.reply_key, rejection.result)
  answer(rejection.result)
end

function admission.on_decided.push(job, refusal)
  if refusal == "duplicate" then
    answer(job.as_duplicate)
  elseif refusal then
    reject(job.past_max_pages)
  end
end

-- Reads the step for one entry. Returns the step's name, and its job or its rejection.
function pushed.read()
  local name = args.text()
  local step = args.read(name)
  if name == "valid" then
    local job = args.read("job")
    job.as_duplicate, job.past_max_pages = step.as_duplicate, args.read("rejection")
    return name, job
  elseif name == "invalid" then
    local rejection = args.read("rejection")
    rejection.recent = step.recent
    return name, rejection
  end
  return name
end

-- Acts on a step `valid` or `invalid`, as pushed.read() gave it. `position` is its entry's in the
-- inbox, if it comes from there.
function pushed.take(name, job, position)
  if name == "invalid" then
    reject(job)
    meter.note_recent("errors", job.recent)
    crawl.tally("unadmitted:invalid_job", 1)
  elseif name == "valid" then
    if job.root and job.source == "push" then
      share.note_seed(job.site)
    end
    job.is_cancelled = position and inbox_cancels.has(job, position) or nil
    admission.admit(job)
  end
end

return pushed
