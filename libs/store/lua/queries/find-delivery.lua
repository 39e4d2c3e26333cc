-- args: runId. Gives the unsent delivery that carries the run's result, or nothing, or `unknown` if there are too many.
local SEARCHED = 500

local run = Runs.get(args.runId)
if not run then return nil end

local ids = call('ZRANGEBYSCORE', Keys.deliveriesIn('all'), run.sequence, '+inf', 'LIMIT', 0, SEARCHED)
for _, id in ipairs(ids) do
  local delivery = Deliveries.get(id)
  for _, runId in ipairs(delivery and delivery.runIds or {}) do
    if runId == run.id then return delivery end
  end
end
return #ids == SEARCHED and 'unknown' or nil
