-- args: runId. Gives { run, recipient?, binding? } with the result attached, or nothing.
local run = Runs.get(args.runId)
if not run then return nil end

attach({ call('GET', Keys.result(run.id)) or nil })
local session = Sessions.get(run.sessionKey)
return { run = Records.quote(run), recipient = Sessions.brief(Announces.recipientOf(run)), binding = session and Bindings.of(session) }
