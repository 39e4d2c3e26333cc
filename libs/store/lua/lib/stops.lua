-- A stop raises the session's generation to the current sequence number, which dooms every older descendant in one
-- write. They are then ended in batches; meanwhile their spawns and claims are refused.
local BATCH = 20

Stops.reason = 'It was stopped along with its requester.'

function Stops.hasReached(run)
  for _, key in ipairs(run.ancestors) do
    local ancestor = Sessions.get(key)
    if ancestor and run.sequence < (ancestor.generation or 0) then return true end
  end
  return false
end

-- Ends one batch, parents first. True if more is left.
function Stops.sweep(session)
  local index = Keys.descendants(session.key)
  local ids = call('ZRANGEBYSCORE', index, '-inf', session.generation or 0, 'LIMIT', 0, BATCH)
  for _, id in ipairs(ids) do
    local run = Runs.get(id)
    if run and run.state ~= 'ended' then Runs.finish(run, 'killed') else call('ZREM', index, id) end
  end
  if #ids == BATCH then Timers.set('sweep', session.key, now) else Timers.clear('sweep', session.key) end
  return #ids == BATCH
end

-- Stops all below the session, so that nothing wakes it. Gives the number of runs, and whether more must be swept.
function Stops.below(session)
  local count = call('ZCOUNT', Keys.descendants(session.key), session.generation or 0, '+inf')
  session.generation = Sequence.next()
  Waits.cancel(session)
  Announces.cancelAll(session)
  Inbox.remove(session, function(item) return item.kind == 'wake' end)
  return count, Stops.sweep(session)
end

local function descendsFrom(run, ancestor)
  while run and run.depth > ancestor.depth do run = Runs.get(run.parentId) end
  return run == ancestor
end

-- Stops what an ended run left behind. A later run of its session has children too, so no generation can single them out.
function Stops.belowEarlier(run)
  local count = 0
  for _, id in ipairs(call('ZRANGE', Keys.descendants(run.sessionKey), 0, -1)) do
    local other = Runs.get(id)
    if descendsFrom(other, run) and other.state ~= 'ended' then
      Runs.finish(other, 'killed', Stops.reason)
      count = count + 1
    end
  end
  return count
end
