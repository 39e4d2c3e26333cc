-- args: runId. Gives { recipient?, owedCount?, binding? } with the run and its result attached, or nothing.
local run = Runs.get(args.runId)
if not run then return nil end

attach({ Records.runs.textOf(run.id), call('GET', Keys.result(run.id)) or nil })
local session, recipient = Sessions.get(run.sessionKey), Announces.recipientOf(run)
return {
  recipient = Sessions.brief(recipient),
  owedCount = recipient and Announces.countOwed(recipient),
  binding = session and Bindings.of(session),
}
