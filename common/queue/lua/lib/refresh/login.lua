-- The `login` job, and the watch on `require` that tells when a login has expired.
--
--   state.login_due    the login is to run before the next request
--   state.logging_in   the sites that the login has touched; nothing else is leased meanwhile
--   state.login_waits  the login waits for requests in flight, whose cookies would undo it
--   state.logins       how many logins have ended, where they are counted
--   state.login_serial the last lease id when the last one ended
--   state.is_renewal   the login is tried against a wall, so its failure pauses nothing
--   state.futile       the `sign` of the last page that asked for a login in spite of a new one.
--                      From the time `at`, pages like it cause no login for `ms`.
local call = require("call")
local lists = require("lists")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")
local site = require("site")
local frontier = require("frontier")
local overflow = require("overflow")

local STREAK = 20
local MOST_LACKING = 5000
local STREAK_MS = 7 * 24 * 3600 * 1000
local RESUMED_AT_ONCE = 50
local LEAST_FUTILE_MS, MOST_FUTILE_MS = 1000, 5 * 60 * 1000

local login = {
  notices = nil, -- for the caller to log
}
local cleared

call.on_begin(function()
  login.notices, cleared = {}, {}
end)

function login.stop_leasing()
  local state = crawl.state
  state.login_due, state.logging_in, state.login_waits = nil, state.logging_in or {}, true
end

function login.queue_login(job)
  frontier.push(job.site, job.entry, frontier.LOGIN_PRIORITY)
  crawl.admit_again()
end

function login.log_in_if_due()
  local state = crawl.state
  if crawl.limits.login and state.login_due and not state.logging_in and not state.paused then
    login.stop_leasing()
    cluster.send_to_hub("login_wanted", state.logins or 0)
  end
end

function cluster.handlers.login_renewal()
  crawl.state.is_renewal = true
end

-- Logs in again, if the crawl has a login.
function login.renew()
  local state = crawl.state
  if crawl.limits.login and not state.logging_in and not state.login_due then
    state.login_due, state.is_renewal = true, true
    cluster.broadcast("login_renewal")
    login.log_in_if_due()
  end
end

-- A wall's suspect has been asked to log in. Returns whether its job should be sent again after a
-- new login, which is not so for a page that the login does not open.
function login.renew_for(suspect, was_relogged)
  local state = crawl.state
  local futile = state.futile and state.futile.sign == suspect.sign and state.futile
  local is_futile = futile and call.now < futile.at + futile.ms
  if was_relogged and not is_futile then
    state.futile = { sign = suspect.sign, at = call.now,
      ms = futile and math.min(4 * futile.ms, MOST_FUTILE_MS) or LEAST_FUTILE_MS }
  end
  if was_relogged or is_futile then
    return false
  elseif suspect.lease <= (state.login_serial or 0) or state.logging_in then
    return true
  end
  table.insert(login.notices, "a page asks for a login, so the crawl logs in again")
  login.renew()
  return true
end

function cluster.handlers.login_wanted()
  login.queue_login(crawl.limits.login)
end

local function set_paused(name, is_paused)
  if name == "*" then
    crawl.state.paused = is_paused or nil
  else
    site.get(name).paused = is_paused or nil
    call.write(is_paused and "SADD" or "SREM", keys.paused, name)
    overflow.note_need(site.get(name))
  end
end

local function auto_pause(name, reason)
  hashes.set(keys.auto_paused, name, reason)
  login.notices[#login.notices + 1] = reason
  set_paused(name, true)
end

-- Pauses the whole crawl until the operator resumes it.
function login.pause_for(reason)
  auto_pause("*", reason)
  cluster.broadcast("pause", true)
end

local function refetch_lacking(name)
  for _, packed in ipairs(lists.pop(keys.lacking .. name, MOST_LACKING)) do
    local text, priority, dead, tallies, round = cmsgpack.unpack(packed)
    if round == crawl.state.round.number then
      crawl.uncount(tallies)
    end
    lists.remove(keys.dead, dead)
    frontier.push(name, text, priority)
    crawl.admit_again()
  end
end

local function resume_leasing()
  local state = crawl.state
  for name in pairs(state.logging_in or {}) do
    site.get(name).awaits_probe = nil
  end
  state.logging_in, state.login_waits, state.login_serial = nil, nil, state.serial
  crawl.wake()
end

-- Goes on after a login has ended. `failure` is empty if it succeeded.
function login.follow_login(failure)
  local is_renewal = crawl.state.is_renewal and not hashes.all(keys.refetch)[1]
  crawl.state.is_renewal = nil
  resume_leasing()
  if failure ~= "" and is_renewal then
    return table.insert(login.notices, "logging in again has failed: " .. failure)
  elseif failure ~= "" then
    crawl.state.login_due = true
    return auto_pause("*", "the crawl is paused because its login failed: " .. failure)
  end
  local waiting = hashes.all(keys.refetch)
  for i = 1, #waiting, 2 do
    refetch_lacking(waiting[i])
  end
  hashes.clear(keys.refetch)
end

function login.end_login(failure)
  cluster.send_to_hub("login_ended", failure)
end

cluster.handlers.login_ended = login.follow_login

local function is_stopped(name)
  return hashes.get(keys.refetch, name) or hashes.get(keys.auto_paused, name)
end

function login.note_complete(name)
  if not cleared[name] and not is_stopped(name) then
    lists.clear(keys.lacking .. name)
    site.get(name).logged_in_again, cleared[name] = nil, true
  end
end

-- `page` has the arguments of the step `missing`.
function login.note_missing(page)
  local name = page.site
  local s, key = site.get(name), keys.lacking .. name
  cleared[name] = nil
  if lists.length(key) < MOST_LACKING then
    lists.push(key, cmsgpack.pack(page.entry, page.priority, page.dead, page.tallies,
      crawl.state.round.number))
  end
  call.expire(key, STREAK_MS)
  if lists.length(key) < STREAK or is_stopped(name) then
    return
  end
  local finding = STREAK .. " pages in a row failed (" .. page.detail .. ")"
  if crawl.limits.login and not s.logged_in_again then
    s.logged_in_again, crawl.state.login_due = true, true
    hashes.set(keys.refetch, name, "")
    login.notices[#login.notices + 1] = name .. " is paused for a new login: " .. finding
    login.log_in_if_due()
  else
    auto_pause(name, name .. " is paused: " .. finding)
  end
end

-- Ends an automatic pause, once the operator has mended its cause: logs in again, and retries the
-- pages that failed.
local function resume(name)
  if not hashes.get(keys.auto_paused, name) then
    return
  end
  hashes.set(keys.auto_paused, name, false)
  set_paused(name, false)
  if name ~= "*" then
    site.get(name).logged_in_again, crawl.state.login_due = true, true
    refetch_lacking(name)
  end
  if hashes.all(keys.refetch)[1] then
    login.log_in_if_due()
  end
end

-- Ends some of the automatic pauses. Returns whether more may be left.
function login.resume_auto_paused()
  local names = redis.call("HRANDFIELD", keys.auto_paused, RESUMED_AT_ONCE)
  for _, name in ipairs(names) do
    resume(name)
  end
  return #names == RESUMED_AT_ONCE
end

-- Pauses or resumes the site `name`, or without a name the whole crawl.
function login.pause(is_paused, name)
  if not is_paused then
    resume(name or "*")
  end
  set_paused(name or "*", is_paused)
  crawl.wake()
end

function cluster.handlers.pause(is_paused, name)
  if not name or cluster.owns(name) then
    login.pause(is_paused, name)
  end
end

return login
