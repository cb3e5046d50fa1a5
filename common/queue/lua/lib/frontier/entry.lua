-- What scripts know of a frontier entry: "<kind><crashes><origin> <the rest>".
--
-- The kind is j for a job, u for one that is unsafe to send twice, p for a probe of robots.txt and
-- w for one of a page. In upper case it does not wait for retries of a probe. The kinds c and t are
-- a wall's check and its timer. Probes and timers are in no count.
-- `crashes` counts the fetchers that died with it.
-- common/core/job/frontier_entry.h has the whole format.
local entry = {}

function entry.origin(text)
  return string.match(text, "^..([^ ]*)")
end

-- The part of an entry before its target: kind, crashes and origin.
function entry.head(text)
  return string.match(text, "^[^ ]* ")
end

function entry.host(text, site_name)
  return string.match(text, "^[^ /]*/([^ ]*)") or site_name
end

function entry.is_probe(text)
  return string.find(text, "^[pPwt]") ~= nil
end

function entry.is_check(text)
  return string.find(text, "^c") ~= nil
end

function entry.is_timer(text)
  return string.find(text, "^t") ~= nil
end

function entry.timer(origin)
  return "t0" .. origin .. " /"
end

local function has_tag(text, tag)
  local at, extras = string.find(text, tag, 1, true), string.find(text, " {", 1, true)
  return at ~= nil and (not extras or at < extras)
end

-- Whether it is a job that waits while its origin is down.
function entry.is_patient(text)
  return string.find(text, "^[ju]") ~= nil and not has_tag(text, " w")
end

-- Whether it was found on a page of its own origin, which has therefore answered before.
function entry.is_own_link(text)
  return has_tag(text, " p")
end

-- Whether it has a JSON object, as any job with a caller has.
function entry.has_object(text)
  return string.find(text, " {", 1, true) ~= nil
end

-- Whether it is a GET without secrets, for which nobody waits.
function entry.may_be_stored(text)
  return not entry.has_object(text) and string.find(text, "^[jJ]") ~= nil or has_tag(text, " o")
end

-- The number that common/core/refresh/look.h describes, or nil.
function entry.look(text)
  return has_tag(text, " l") and tonumber(string.match(text, " l(%d+)")) or nil
end

-- The kind of its link, as parser/traps/link_kind.h has it, or nil.
function entry.kind(text)
  return has_tag(text, " k") and string.match(text, " k(%S+)") or nil
end

function entry.series(text)
  return has_tag(text, " s") and tonumber(string.match(text, " s(%d+)")) or 0
end

function entry.without_series(text)
  return has_tag(text, " s") and (string.gsub(text, " s%d+", "", 1)) or text
end

-- Replaces its kind. With a `fingerprint` it may still be put off when its turn comes.
function entry.with_kind(text, kind, fingerprint)
  local from, to = string.find(text, " k%S+")
  return string.sub(text, 1, from + 1) .. kind .. (fingerprint and " n" .. fingerprint or "")
    .. string.sub(text, to + 1)
end

function entry.fingerprint(text)
  return string.match(text, "^j0[^{]- k%S+ n(%S+)")
end

function entry.target(text)
  return string.match(text, "^[^ ]* ([^ ]*)")
end

-- Whether it is a job that may be sent twice, and with which no fetcher has died.
function entry.is_ordinary(text)
  return string.find(text, "^[jJ]0") ~= nil
end

function entry.is_unsafe(text)
  return string.find(text, "^[uU]") ~= nil
end

function entry.skips_probe_wait(text)
  return string.find(text, "^%u") ~= nil
end

-- The digest of its id, or nil.
function entry.id(text)
  return string.match(text, "^[^ ]* [^ ]* i([^ ]*)")
end

function entry.crashes(text)
  return string.byte(text, 2) - 48
end

function entry.with_crash(text)
  return string.sub(text, 1, 1) .. math.min(entry.crashes(text) + 1, 9) .. string.sub(text, 3)
end

-- The probe that the job `text` waits for. It has the tag x if the job has, so that it is sent no
-- credentials that the job would not be.
function entry.probe(text, skips_probe_wait)
  local is_unnamed = string.find(text, "^%S* %S* x") or string.find(text, "^%S* %S* i%S* x")
  return (skips_probe_wait and "P0" or "p0") .. entry.origin(text) .. " /robots.txt"
    .. (is_unnamed and " x" or "")
end

-- A probe that makes the same request as the job `text`.
function entry.page_probe(text)
  return "w0" .. string.sub(text, 3)
end

return entry
