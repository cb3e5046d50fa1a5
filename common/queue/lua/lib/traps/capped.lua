-- The links that a cap against traps has stopped, and that nothing has shown to be junk. A crawl
-- that has any is incomplete.
--
-- A stored format: the state's `capped` counts the fields of keys.capped.
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")

local MOST_REMEMBERED = 1000 -- cli/report/gaps.c has it too

local capped = {}

function capped.add(fingerprint, cap)
  local count = crawl.state.capped or 0
  if count < MOST_REMEMBERED and not hashes.get(keys.capped, fingerprint) then
    hashes.set(keys.capped, fingerprint, cap)
    crawl.state.capped = count + 1
  end
end

function capped.remove(fingerprint)
  local count = crawl.state.capped
  if count and hashes.get(keys.capped, fingerprint) then
    hashes.set(keys.capped, fingerprint, false)
    crawl.state.capped = count > 1 and count - 1 or nil
  end
end

function cluster.handlers.forget_capped()
  hashes.clear(keys.capped)
  crawl.state.capped = nil
end

-- For new settings, under which the store offers its links again.
function capped.forget()
  cluster.handlers.forget_capped()
  cluster.broadcast("forget_capped")
end

return capped
