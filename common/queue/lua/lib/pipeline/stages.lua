-- The stages after the fetchers. Each has a list and a ledger under its name.
--
--   count       the count that its jobs are in
--   daemon      the place of its workers in the reply of `status`
--   next        the stage whose backlog its work can add to, and which it therefore waits for
--   has_results its jobs end in the results list, which it therefore waits for
return {
  parse = { count = "parsing", daemon = 2, next = "update" },
  update = { count = "updating", daemon = 3, has_results = true },
}
