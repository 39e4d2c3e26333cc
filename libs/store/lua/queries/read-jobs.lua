-- args: id, or sessionKey for all of a session's. Gives a list of { job, isDue }.
local jobs = {}
for _, id in ipairs(args.id and { args.id } or call('SMEMBERS', Keys.jobsOf(args.sessionKey))) do
  local job = Records.jobs.get(id)
  jobs[#jobs + 1] = job and { job = job, isDue = job.dueAt <= now }
end
return jobs
