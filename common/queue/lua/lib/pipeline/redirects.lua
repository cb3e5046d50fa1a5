-- A page that redirects goes on to the updaters only once its next hop is admitted or turned away,
-- because whichever hop is the last sends the reply.
local cluster = require("cluster")
local stage = require("stage")
local admission = require("admission")

local redirects = {}

function redirects.hand_on(lease_id, entry, is_continued, may_wait)
  stage.hand("parsing", "update", { lease_id },
    { is_continued and string.sub(entry, 1, -2) .. ',"continued":true}' or entry },
    stage.bytes_of(entry), may_wait)
end

function redirects.admit(hop, lease_id, entry, may_wait)
  if not cluster.defer_hop(hop, lease_id, entry) then
    redirects.hand_on(lease_id, entry, not admission.admit(hop), may_wait)
  end
end

return redirects
