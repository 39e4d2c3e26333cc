-- Binds a thread to a child session, in place of any binding that either had.
-- args: once, sessionKey, binding. Gives whether the session can still be bound.
if Once.recall(args.once) then return true end

local session = Sessions.get(args.sessionKey)
if not session or session.archivedAt then return false end

Bindings.create(session, args.binding)
session.mode = 'session'
local run = Sessions.liveRun(session)
if run and run.postTo then
  run.postTo = args.binding.route
  Runs.save(run)
end
return Once.remember(args.once, true)
