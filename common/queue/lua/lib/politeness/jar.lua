-- The fleet's cookie jars: the crawl's, whose name is nil here, and the named ones. Cookies are
-- lines of a cookies.txt, filed under their domain. libcurl decides which to accept and to send.
local call = require("call")
local hashes = require("hashes")
local keys = require("keys")
local crawl = require("crawl")
local cluster = require("cluster")

local BY_HOST = 0 -- the politeness key
local MOST_COOKIES = 180 -- of a domain
-- The cookies of one path are sent together. libcurl would cut a longer header, and could leave
-- out the login.
local MOST_PER_PATH, MOST_BYTES_PER_PATH = 120, 8000
local MOST_DOMAINS = 1000 -- of a named jar
local DAY_MS = 24 * 3600 * 1000
local CRAWL_UNUSED_MS, NAMED_UNUSED_MS = 30 * DAY_MS, 7 * DAY_MS

local jar = {}
local read

call.on_begin(function()
  read = {}
end)

local function suffix_of(domain, name)
  return name and name .. " " .. domain or domain
end

local function drop_oldest_domain(name)
  local flat, oldest = hashes.all(keys.jar_domains .. name), 1
  for i = 3, #flat, 2 do
    oldest = tonumber(flat[i + 1]) < tonumber(flat[oldest + 1]) and i or oldest
  end
  if #flat / 2 >= MOST_DOMAINS then
    hashes.set(keys.jar_domains .. name, flat[oldest], false)
    hashes.clear(keys.jar .. suffix_of(flat[oldest], name))
    hashes.clear(keys.jar_use .. suffix_of(flat[oldest], name))
  end
end

local function renew(domain, name)
  local suffix, unused_ms = suffix_of(domain, name), name and NAMED_UNUSED_MS or CRAWL_UNUSED_MS
  call.expire(keys.jar .. suffix, unused_ms)
  call.expire(keys.jar_use .. suffix, unused_ms)
  if name then
    local domains = keys.jar_domains .. name
    if not hashes.get(domains, domain) then
      drop_oldest_domain(name)
    end
    hashes.set(domains, domain, call.now)
    call.expire(domains, unused_ms)
  end
end

local function path_of(key)
  return string.match(key, "^[^\t]*\t([^\t]*)")
end

-- In keys.jar_use, a path is filed with a blank in front, which no cookie's key has. A cookie's
-- value there is its serial number, negated for a login's.
local function load_cookies(suffix)
  local flat, use, cookies = hashes.all(keys.jar_use .. suffix), {}, {}
  for i = 1, #flat, 2 do
    use[flat[i]] = tonumber(flat[i + 1])
  end
  flat = hashes.all(keys.jar .. suffix)
  for i = 1, #flat, 2 do
    local path, serial = path_of(flat[i]), use[flat[i]] or 0
    local expiry, pair = string.match(flat[i + 1], "^" .. ("[^\t]*\t"):rep(4) .. "([^\t]*)\t(.*)")
    expiry = tonumber(expiry) or 0
    cookies[#cookies + 1] = { key = flat[i], path = path, bytes = #(pair or "") + 2,
      worth = expiry > 0 and expiry * 1000 < call.now and 0 or serial > 0 and 1 or 2,
      used = use[" " .. path] or 0, serial = math.abs(serial) }
  end
  return cookies
end

-- Expired cookies go first and a login's last, and among equals the least recently used (RFC 6265,
-- 5.3). Those that were last used together go newest first, since a session is usually the oldest.
local function goes_before(a, b)
  if a.worth ~= b.worth then
    return a.worth < b.worth
  elseif a.used ~= b.used then
    return a.used < b.used
  end
  return a.serial > b.serial
end

-- Drops cookies, other than the one with the key `added`, until the domain is within its caps.
local function make_room(suffix, added)
  local cookies, per_path, path, bytes = load_cookies(suffix), {}, path_of(added), 0
  for _, cookie in ipairs(cookies) do
    per_path[cookie.path] = (per_path[cookie.path] or 0) + 1
    bytes = bytes + (cookie.path == path and cookie.bytes or 0)
  end
  table.sort(cookies, goes_before)
  local count = #cookies
  for _, cookie in ipairs(cookies) do
    local is_path_full = per_path[path] > MOST_PER_PATH or bytes > MOST_BYTES_PER_PATH
    if cookie.key ~= added and (count > MOST_COOKIES or (is_path_full and cookie.path == path)) then
      count, per_path[cookie.path] = count - 1, per_path[cookie.path] - 1
      bytes = bytes - (cookie.path == path and cookie.bytes or 0)
      hashes.set(keys.jar .. suffix, cookie.key, false)
      hashes.set(keys.jar_use .. suffix, cookie.key, false)
      if per_path[cookie.path] == 0 then
        hashes.set(keys.jar_use .. suffix, " " .. cookie.path, false)
      end
    end
  end
end

-- An empty line removes the cookie.
local function put(domain, key, line, is_login, name)
  local suffix = suffix_of(domain, name)
  local use_key, path = keys.jar_use .. suffix, " " .. path_of(key)
  local is_new = not hashes.get(keys.jar .. suffix, key)
  read = {}
  hashes.set(keys.jar .. suffix, key, line ~= "" and line)
  hashes.set(use_key, path, line ~= "" and call.now)
  if line == "" then
    return hashes.set(use_key, key, false)
  elseif is_new or is_login then
    hashes.set(use_key, key, crawl.next_serial() * (is_login and -1 or 1))
  end
  if is_new then
    make_room(suffix, key)
  end
  renew(domain, name)
  crawl.state.has_cookies = crawl.state.has_cookies or not name or nil
end

cluster.handlers.cookie = put

-- Puts the cookie of a step `cookie` into the jar, here and wherever else it may be needed. That is
-- everywhere if it `is_imported`, or is for all the hosts of a domain.
function jar.put(cookie, is_imported)
  local domain, key, line, name = cookie.domain, cookie.key, cookie.line, cookie.jar
  local subject = line ~= "" and line or hashes.get(keys.jar .. suffix_of(domain, name), key) or ""
  if is_imported
    or (crawl.limits.politeness_key == BY_HOST and string.find(subject, "^[^\t]*\tTRUE\t")) then
    cluster.broadcast("cookie", domain, key, line, cookie.is_login, name)
  end
  put(domain, key, line, cookie.is_login, name)
end

function jar.note_use(domain, path, name)
  local suffix = suffix_of(domain, name)
  if hashes.all(keys.jar .. suffix)[1] then
    hashes.set(keys.jar_use .. suffix, " " .. path, call.now)
    renew(domain, name)
  end
end

-- The lines filed under `host` and the domains above it.
function jar.lines(host, name)
  if not name and not crawl.state.has_cookies then
    return ""
  end
  local suffix = suffix_of(host, name)
  if not read[suffix] then
    local flat, lines = hashes.all(keys.jar .. suffix), {}
    for i = 2, #flat, 2 do
      lines[i / 2] = flat[i] .. "\n"
    end
    if #lines > 0 then
      renew(host, name)
    end
    local above = string.match(host, "^[^.]*%.(.+%..*%D.*)$")
    read[suffix] = table.concat(lines) .. (above and jar.lines(above, name) or "")
  end
  return read[suffix]
end

return jar
