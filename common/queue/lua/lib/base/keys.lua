-- Every Redis key of a crawl. All are built from one prefix. On Redis Cluster each shard has its
-- own prefix, and the hash tag in the hub's is the name of the inbox.
--
-- A stored format: to rename a key or change what it holds, see scripts/fleet/migrate.lua.
local MOST_REMEMBERED = 256

local function keys_of(prefix, is_cluster)
  local private = prefix .. "_"
  return {
    prefix = prefix,
    crawl_name = string.match(prefix, is_cluster and "^(.-):{" or "^(.*):$"),

    -- Public.
    fetch = is_cluster and string.match(prefix, "{(.+:fetch)}") or prefix .. "fetch",
    parse = prefix .. "parse",
    update = prefix .. "update",
    render = prefix .. "render",
    dead = prefix .. "dead",
    counts = prefix .. "counts",

    layout = private .. "state", -- string: the packed version of this layout; never rename this key
    unfinished = private .. "unfinished", -- string: the packed writes that a call could not make
    state = private .. "crawl", -- string: the packed state of the crawl as a whole
    limits = private .. "limits", -- string: the packed settings that scripts need
    shard = private .. "shard", -- string: the packed state of this shard among the others
    seen_state = private .. "seen-state", -- string: the packed shape of the seen set
    meter = private .. "meter", -- string: the packed totals
    settings = private .. "settings", -- string: JSON of what the operator set
    paces = private .. "paces", -- hash: site to its pace, where overridden
    tallies = private .. "tallies", -- hash: name to count
    seeded = private .. "seeded", -- set: digests of the lists of seeds that trawl crawl has pushed
    folder = private .. "folder", -- string, only in a folder's own Redis: "" or "wants_aof"
    events = private .. "events", -- stream: gains an entry when the crawl may have finished
    pushes = private .. "pushes", -- zset: pushes under way, by deadline
    workers = private .. "workers", -- hash: id to packed worker
    wake = private .. "wake", -- list: idle fetchers block on it
    due = private .. "due", -- zset: sites with queued jobs, by when they may next be asked
    lines = private .. "lines", -- zset: addresses that sites wait for, by when to try them
    loans = private .. "loans", -- list: when to look at a site's loan again, and the site, packed
    later = private .. "later", -- zset: jobs that wait for a time
    to_fail = private .. "to-fail", -- list: jobs that are to be recorded without a request
    needy = private .. "needy", -- list: sites that have jobs for the store, or want some back
    unstored = private .. "unstored", -- list: packed jobs and links that the store has yet to note
    exchange = private .. "exchange", -- string: the packed exchange that an updater is making
    store_wake = private .. "store-wake", -- list: idle updaters block on it too
    cancelled_ids = private .. "cancelled-ids", -- hash: see overflow.lua
    inbox_cancels = private .. "inbox-cancels", -- hash: see inbox_cancels.lua
    down = private .. "down", -- hash: "<site> <origin>", and " wall", to what jobs wait for, packed
    accepted = private .. "accepted", -- hash: site to the round in which it has no wall
    missing = private .. "missing", -- hash: site to the packed count of pages lost to an outage
    lost_secrets = private .. "lost-secrets", -- string: JSON of those that a restored crawl lacks
    seed_sites = private .. "seed-sites", -- hash: the sites that divide max-pages among them
    share_hits = private .. "share-hits", -- hash: site to the last share that it has used up
    capped = private .. "capped", -- hash: a link's fingerprint to the cap that has stopped it
    paused = private .. "paused", -- set: sites
    auto_paused = private .. "auto-paused", -- hash: a site, or "*", to why the crawl paused it
    refetch = private .. "refetch", -- hash: sites whose failed pages wait for a login
    load = private .. "load", -- zset: sites by roughly how many jobs they have queued
    windows = private .. "windows", -- hash: a window's text to JSON of when it opens and closes
    round_list = private .. "round-list", -- list: the jobs given for a round; uploads add ":<id>"
    round_pending = private .. "round-pending", -- hash: site to the round's pages not yet admitted
    surveyed = private .. "surveyed", -- hash: site to its response time and Crawl-delay last round
    site_pages = private .. "site-pages", -- hash: site to jobs admitted, under a cap on pages
    roots = private .. "roots", -- set: the first 1000 folders that scope is measured from
    samples = private .. "samples", -- list: the last 10 packed samples of the counts
    recent_pages = private .. "recent-pages", -- list: JSON of the last 20 pages, the newest first
    recent_errors = private .. "recent-errors", -- list: the same of errors
    relay_wake = private .. "relay-wake", -- list: idle relays block on it
    resource_sizes = private .. "resource-sizes", -- list: see resources.lua
    heard = private .. "heard", -- hash: shard to its last message; beside a list, adds ":<digest>"
    hops = private .. "hops", -- hash: id to a packed page that waits for its hop to be admitted

    -- Prefixes. A key is the prefix followed by what stands in angle brackets.
    site = private .. "site:", -- <site> string: packed slots and timing
    queue = private .. "q:", -- <site> or <site> <priority> list: frontier entries
    priorities = private .. "priorities:", -- <site> zset: the priorities in use, other than 0
    tail = private .. "tail:", -- <site> list: its overflow that is not yet in the store
    held = private .. "held:", -- <site> <origin> list: packed failures that are in doubt
    suspected = private .. "suspected:", -- <site> <origin> list: packed answers, perhaps a wall's
    parked = private .. "parked:", -- <site> <origin> list: packed jobs, the last first
    line = private .. "line:", -- <address> list: the sites that wait for it, in turn
    shared = private .. "shared:", -- see shared_limit.lua; a group has these under its own name
    origin = private .. "origin:", -- <site> <origin> string: packed robots.txt state and health
    robots = private .. "robots:", -- <digest> string: the text of a robots.txt
    lacking = private .. "suspects:", -- <site> list: packed jobs that lacked a required field
    jar = private .. "jar:", -- <domain> or <jar> <domain> hash: a cookie's key to its line
    jar_use = private .. "jar-use:", -- the same; hash: when paths were used, and cookies first set
    jar_domains = private .. "jar-domains:", -- <jar> hash: a named jar's domains, to their last use
    seen = private .. "seen:", -- <generation>:<bucket> set: fingerprints
    variants = private .. "variants:", -- <id> hash: path to links that differ in query
    marks = private .. "marks:", -- <id> hash: what the sites' pages have shown; see verdict.lua
    kinds = private .. "kinds:", -- <id> hash: a kind of link to its packed record; see junk.lua
    gains = private .. "gains:", -- <id> hash: what rendering has gained; see gains.lua
    resource = private .. "resource:", -- <round>:<key> string: the record of a script or style
    resource_callers = private .. "resource-callers:", -- <key> list: the replies that await it
    leases = private .. "leases:", -- <worker> hash: lease id to packed lease
    capture = private .. "capture:", -- <worker>:<lease id> string: a request and its response
    job = private .. "job:", -- <worker>:<lease id> string: a stage job, with its record
    ledger = private .. "ledger:", -- <stage> hash: lease id to stage entry
    again = private .. "again:", -- <stage> list: lease ids to deliver again
    hurry = private .. "hurry:", -- <stage> list: workers that rest block on it
    audit = private .. "audit:", -- <stage> string: the packed ids that the last audit found nowhere
    crashes = private .. "crashes:", -- <stage> hash: lease id, if delivered again, to its crashes
    hopped = private .. "hopped:", -- <shard> <id> string: whether that page's hop was admitted
    outbox = private .. "outbox:", -- "shards" or "lists"; list: packed messages
  }
end

local keys, remembered, count = {}, {}, 0

-- Makes this module's fields those of `prefix`.
function keys.use(prefix, is_cluster)
  if prefix == keys.prefix then
    return
  elseif not remembered[prefix] then
    if count == MOST_REMEMBERED then
      remembered, count = {}, 0
    end
    remembered[prefix], count = keys_of(prefix, is_cluster), count + 1
  end
  for name, key in pairs(remembered[prefix]) do
    keys[name] = key
  end
end

return keys
