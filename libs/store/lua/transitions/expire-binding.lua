-- A binding has been idle, or has lasted, too long. args: id (its route's key).
if not Timers.take('binding', args.id) then return nil end

local session = Sessions.get((Records.bindings.get(args.id) or {}).sessionKey)
if session then Bindings.remove(session) else Records.bindings.delete(args.id) end
