-- One login for all shards. The hub has every shard stop leasing, waits until none has a request in
-- flight, sends the job to its site's shard, and tells them all how it ended.
--
--   state.logins  how many logins have ended, so that a request for an earlier one is ignored
--   shard.login   at the hub, during a login: when it began, and the shards with none in flight
local call = require("call")
local crawl = require("crawl")
local login = require("login")
local outbox = require("outbox")

local LONGEST_MS = 10 * 60 * 1000 -- a login that takes longer may have lost a message

local login_barrier, handlers = {}, outbox.handlers

local function logins()
  return crawl.state.logins or 0
end

function login_barrier.ask_again()
  if crawl.state.logging_in then
    outbox.tell(outbox.HUB, "login_wanted", logins())
  end
end

function handlers.login_wanted(ended)
  local shard = outbox.shard
  if shard.login and call.now < shard.login.began + LONGEST_MS then
    return
  elseif ended < logins() then
    return outbox.post(outbox.sender, "login_over", logins(), "")
  end
  shard.login = { began = call.now, drained = {}, undrained = shard.count }
  outbox.post(outbox.OTHERS, "login_begins")
end

function handlers.login_begins()
  login.stop_leasing()
  outbox.shard.must_report_drained = true
end

function handlers.login_drained()
  local under_way, job = outbox.shard.login, crawl.limits.login
  if under_way and not under_way.drained[outbox.sender] then
    under_way.drained[outbox.sender], under_way.undrained = true, under_way.undrained - 1
    if under_way.undrained == 0 and job then
      outbox.post(outbox.shard_of(job.site), "login_job", job, logins())
    elseif under_way.undrained == 0 then
      handlers.login_ended("")
    end
  end
end

-- The hub may send the job again while it is still queued here, as when its site's window is
-- closed.
function handlers.login_job(job, number)
  if outbox.shard.login_taken ~= number then
    outbox.shard.login_taken = number
    login.queue_login(job)
  end
end

function handlers.login_ended(failure)
  outbox.shard.login, crawl.state.logins = nil, logins() + 1
  login.follow_login(failure)
  outbox.post(outbox.OTHERS, "login_over", logins(), failure)
end

function handlers.login_over(ended, failure)
  if ended > logins() then
    crawl.state.logins = ended
    login.follow_login(failure)
    login.notices = {} -- the hub has already logged them
  end
end

return login_barrier
