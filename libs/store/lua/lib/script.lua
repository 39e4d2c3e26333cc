-- The frame of the function library. The loader puts the other files of this folder at @lib, and adds each script.
--
-- One call runs a batch of scripts, one after the other, just as separate calls would. They share its overhead, and a
-- record that several of them touch is read and written once.
--
-- In:  the caller's limits as JSON; then for each script its name, its arguments as JSON, a count, and that many
--      transcript entries. Any script may have `args.trace`, which stays with the work that it makes.
-- Out: a JSON list with a reply for each script that ran; then their attachments. A reply has the result, the messages to
--      publish, the runs that changed and the number of its attachments, or else an error.
local DAY = 24 * 60 * 60 * 1000
local KEEP_ENDED = 7 * DAY
-- A batch that has touched this many records leaves its other scripts to the next, so Redis is never blocked for long.
local RECORDS_PER_BATCH = 100

local Announces, Archive, Bindings, Deliveries, Inbox, Keys, Lanes, Once = {}, {}, {}, {}, {}, {}, {}, {}
local Outbox, Pools, Records, Runs, Sequence, Sessions, Stops, Timers = {}, {}, {}, {}, {}, {}, {}, {}
local Transcripts, Turns, Waits, scripts = {}, {}, {}, {}

-- Set anew for each batch. `memo` holds, by key, what the batch has learnt and need not ask again.
local call, limits, limitsText, clock, now, memo, attachments
-- Set anew for each script.
local args, givenEntries, reply

local function report(list, value)
  reply[list] = reply[list] or {}
  table.insert(reply[list], value)
end

-- Large texts travel beside the JSON, so that they are not encoded twice.
local function attach(texts)
  for _, text in ipairs(texts) do attachments[#attachments + 1] = text end
  reply.attached = (reply.attached or 0) + #texts
end

-- @lib

local function runScript(name, argsText)
  args = cjson.decode(argsText)
  reply.result = scripts[name]()
  Lanes.admit()
  Records.commit()
  return Records.unquote(cjson.encode(reply))
end

-- A script that fails takes no other with it.
local function replyOf(name, argsText)
  reply = {}
  local hasRun, outcome = pcall(runScript, name, argsText)
  if hasRun then return outcome end
  Records.rollBack()
  memo = {}
  return cjson.encode({ error = type(outcome) == 'table' and outcome.err or outcome, attached = reply.attached })
end

local function runBatch(_, values)
  call, memo, attachments = redis.call, {}, { false }
  if values[1] ~= limitsText then limits, limitsText = cjson.decode(values[1]), values[1] end
  clock = call('TIME')
  now = clock[1] * 1000 + math.floor(clock[2] / 1000)
  Records.begin()

  local replies, at = {}, 2
  while values[at] and Records.count() < RECORDS_PER_BATCH do
    givenEntries = {}
    for i = 1, values[at + 2] do givenEntries[i] = values[at + 2 + i] end
    local name, argsText = values[at], values[at + 1]
    at = at + 3 + #givenEntries
    replies[#replies + 1] = replyOf(name, argsText)
  end

  Records.flush()
  attachments[1] = '[' .. table.concat(replies, ',') .. ']'
  return attachments
end
