-- A binding sends a thread's messages to a child session. A session has at most one, and so has a thread.

function Bindings.of(session)
  return Records.bindings.get(session.binding)
end

function Bindings.lapsesAt(binding)
  local idle = binding.idleMs > 0 and binding.activeAt + binding.idleMs or math.huge
  return math.min(idle, binding.maxAgeMs > 0 and binding.createdAt + binding.maxAgeMs or math.huge)
end

-- Checks the clock too, so that a late archiver does not keep a binding alive.
function Bindings.at(route)
  local binding = Records.bindings.get(Keys.route(route))
  return binding and Bindings.lapsesAt(binding) > now and binding or nil
end

function Bindings.touch(binding)
  local routeKey = Keys.route(binding.route)
  binding.activeAt = now
  Records.bindings.save(routeKey, binding)
  local due = Bindings.lapsesAt(binding)
  if due < math.huge then Timers.set('binding', routeKey, due) else Timers.clear('binding', routeKey) end
end

function Bindings.remove(session)
  Records.bindings.delete(session.binding)
  Timers.clear('binding', session.binding)
  session.binding = nil
  Archive.schedule(Sessions.save(session))
end

function Bindings.create(session, binding)
  local routeKey = Keys.route(binding.route)
  local previous = Sessions.get((Records.bindings.get(routeKey) or {}).sessionKey)
  if previous then Bindings.remove(previous) end
  if session.binding then Bindings.remove(session) end
  binding.sessionKey, binding.createdAt, session.binding = session.key, now, routeKey
  Sessions.save(session)
  Bindings.touch(binding)
end
