-- The frame of the function library. The loader puts the other files of this folder at @lib, in the order of their
-- names, and adds each script.
--
-- One call runs a batch of scripts, one after the other, so that they share its overhead. A record that several of them
-- touch is read and written once.
--
-- In:  the caller's limits as JSON; a JSON list with each script's name, its arguments, and how many transcript entries
--      it is given; then all those entries. Any script may have `args.trace`, which stays with the work that it makes.
-- Out: for each script that ran, JSON with its `result` and the `messages` to publish, or else its `error`; then as
--      many texts as that says are `attached`; then the records of as many `runs`, whose states it changed.
local DAY = 24 * 60 * 60 * 1000
local KEEP_ENDED = 7 * DAY
-- A batch that has touched this many records leaves its other scripts to the next, so Redis is never blocked for long.
local RECORDS_PER_BATCH = 100
local VALUES_PER_CALL = 500

local Announces, Archive, Bindings, Deliveries, Inbox, Keys, Lanes, Once = {}, {}, {}, {}, {}, {}, {}, {}
local Outbox, Pools, Records, Runs, Sequence, Sessions, Stops, Timers = {}, {}, {}, {}, {}, {}, {}, {}
local Slots, Transcripts, Turns, Waits, scripts = {}, {}, {}, {}, {}

-- Set anew for each batch. `memo` holds, by key, what the batch has learnt and need not ask again.
local call, limits, limitsText, clock, now, memo, output
-- Set anew for each script.
local args, givenEntries, messages, changedRuns

-- Large texts travel beside the JSON, so that they are not encoded twice.
local function attach(texts)
  for _, text in ipairs(texts) do output[#output + 1] = text end
end

-- For a list that may be longer than Lua can pass in one call. Gives the last answer, and `hear` gets each.
local function callInParts(command, key, values, hear)
  local answer
  for first = 1, #values, VALUES_PER_CALL do
    local last = math.min(first + VALUES_PER_CALL - 1, #values)
    answer = key and call(command, key, unpack(values, first, last)) or call(command, unpack(values, first, last))
    if hear then hear(answer) end
  end
  return answer
end

-- @lib

local function runScript(name, place)
  messages, changedRuns = nil, nil
  local result = scripts[name]()
  Lanes.admit()
  local attached = #output - place
  for _, run in ipairs(changedRuns or {}) do output[#output + 1] = Records.runs.textOf(run.id) end
  return cjson.encode({
    result = result, messages = messages, attached = attached > 0 and attached or nil, runs = changedRuns and #changedRuns,
  })
end

-- A script that fails takes no other with it. What it has written or saved by then stands: Redis does not roll back.
local function answer(name)
  local place = #output + 1
  output[place] = false
  local hasRun, outcome = pcall(runScript, name, place)
  if not hasRun then
    memo = {}
    Records.forgetUnsaved()
    outcome = cjson.encode({ error = type(outcome) == 'table' and outcome.err or outcome, attached = #output - place })
  end
  output[place] = outcome
end

local function runBatch(_, values)
  call, memo, output = redis.call, {}, {}
  if values[1] ~= limitsText then limits, limitsText = cjson.decode(values[1]), values[1] end
  clock = call('TIME')
  now = clock[1] * 1000 + math.floor(clock[2] / 1000)
  Records.begin()

  local plan, taken = cjson.decode(values[2]), 2
  for at = 1, #plan, 3 do
    if Records.count() >= RECORDS_PER_BATCH then break end
    args, givenEntries = plan[at + 1], {}
    for i = 1, plan[at + 2] do givenEntries[i] = values[taken + i] end
    taken = taken + #givenEntries
    answer(plan[at])
  end

  Records.flush()
  return output
end
