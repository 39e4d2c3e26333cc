-- args: sessionKey. Gives { session, run?, busy, unsent }, or nothing.
local session = Sessions.get(args.sessionKey)
if not session then return nil end

return {
  session = session,
  run = Runs.get(session.runId),
  busy = session.turn ~= nil or next(session.owed) ~= nil or call('EXISTS', Keys.descendants(session.key)) == 1,
  unsent = session.route and call('LLEN', Keys.routeQueue(Keys.route(session.route))) or 0,
}
