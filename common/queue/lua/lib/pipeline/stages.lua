-- The stages after the fetchers. Each has a list and a ledger under its name.
--
--   count       the count that its jobs are in
--   daemon      the place of its workers in the reply of `status`
--   backlog     the field of the state that has the bytes of its jobs
--   next        the stage whose backlog its work can add to, and which it therefore waits for
--   has_results its jobs end in the results list, which it therefore waits for
--   full_batch  the jobs for which its workers rest at most; see rest.lua
return {
  parse = { count = "parsing", daemon = 2, backlog = "backlog", next = "update", full_batch = 256 },
  update = { count = "updating", daemon = 3, backlog = "backlog", has_results = true,
    full_batch = 500 },
  render = { count = "parsing", daemon = 4, backlog = "render_backlog", next = "parse" },
}
