-- Moves a cron job on from the firing at `dueAt`, or removes it. With `sessionKey`, its owner is removing it.
-- args: id, dueAt or sessionKey, nextAt?. Gives whether it acted.
local job = Records.jobs.get(args.id)
if not job then
  Timers.clear('job', args.id)
  return false
end
if job.dueAt ~= args.dueAt and job.sessionKey ~= args.sessionKey then return false end

if args.nextAt then
  job.dueAt = args.nextAt
  Records.jobs.save(job.id, job)
  Timers.set('job', job.id, job.dueAt)
else
  Records.jobs.delete(job.id)
  call('SREM', Keys.jobsOf(job.sessionKey), job.id)
  Timers.clear('job', job.id)
end
return true
