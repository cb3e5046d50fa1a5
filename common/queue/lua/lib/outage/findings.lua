-- What probes find out about origins. A probe that was redirected may end far from its origin's
-- site, so a finding travels as a message.
local cluster = require("cluster")
local site = require("site")
local origin = require("origin")
local outage = require("outage")

local findings, kinds = {}, {}

function kinds.up(s, name, digest, text, crawl_delay)
  origin.set_rules(s, name, digest, text, crawl_delay)
  outage.note_robots(s, name)
end

kinds.answers = outage.note_page

-- Without a cause, the probe was not sent, and shows nothing new.
function kinds.failing(s, name, cause, detail, for_good)
  local o = origin.change(s, name)
  if cause ~= "" then
    o.cause, o.detail = cause, detail
  elseif not o.cause then
    o.cause, o.detail = "network", o.detail or "its pages have stopped answering"
  end
  s.awaits_probe = nil
  if for_good then
    outage.note_down(s, name)
  end
end

function kinds.forget(s, name)
  origin.change(s, name).reader = nil
end

-- Notes one of the kinds above, with its arguments.
function findings.note(kind, site_name, ...)
  cluster.send(site_name, "origin", kind, site_name, ...)
end

function cluster.handlers.origin(kind, site_name, ...)
  kinds[kind](site.get(site_name), ...)
end

return findings
