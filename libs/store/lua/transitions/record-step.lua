-- Appends a model reply, tool results or a summary.
-- args: sessionKey, token, at, usage?, contextStart?; the entries. Gives what the next step must know, or nothing if stale.
local session = Turns.heldAt(args.sessionKey, args.token, args.at)
if not session then return nil end

Turns.record(session)
return Turns.signals(session)
