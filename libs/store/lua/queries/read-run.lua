-- args: runId. Gives the circumstances of its announce, with the run and its result attached, or nothing.
local run = Runs.get(args.runId)
if not run then return nil end

attach({ Records.runs.textOf(run.id), call('GET', Keys.result(run.id)) or nil })
return Announces.circumstances(run)
