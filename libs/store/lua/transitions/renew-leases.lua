-- A worker's heartbeat: offers its slots, and extends the leases that it still has.
-- args: worker { id, pool, slots, turns }, leases [{ sessionKey, token }]. Gives { lost, steered }, both lists of tokens.
local worker, due = args.worker, now + limits.leaseMs
worker.seenAt = now
Pools.join(worker)
Timers.set('worker', worker.id, due)
Lanes.reconsider()

local lost, steered, isAnySteered = {}, {}, call('EXISTS', Keys.steered) == 1
for _, lease in ipairs(args.leases) do
  local id = Turns.leaseId(lease.sessionKey, lease.token)
  if Timers.dueAt('lease', id) then Timers.set('lease', id, due) else table.insert(lost, lease.token) end
  if isAnySteered and call('SISMEMBER', Keys.steered, lease.token) == 1 then table.insert(steered, lease.token) end
end
return { lost = lost, steered = steered }
