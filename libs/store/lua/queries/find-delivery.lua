-- args: runId. Gives the unsent delivery that carries the run's result, or nothing.
local SEARCHED = 500

local run = Runs.get(args.runId)
if not run then return nil end

for _, id in ipairs(call('ZRANGEBYSCORE', Keys.deliveriesIn('all'), run.sequence, '+inf', 'LIMIT', 0, SEARCHED)) do
  local delivery = Deliveries.get(id)
  for _, runId in ipairs(delivery and delivery.runIds or {}) do
    if runId == run.id then return delivery end
  end
end
