-- args: runId. Gives { recipient?, binding? } with the run and its result attached, or nothing.
local run = Runs.get(args.runId)
if not run then return nil end

attach({ Records.textOf(run), call('GET', Keys.result(run.id)) or nil })
local session = Sessions.get(run.sessionKey)
return { recipient = Sessions.brief(Announces.recipientOf(run)), binding = session and Bindings.of(session) }
