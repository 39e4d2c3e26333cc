-- A script changes a record in place, and saves it. It is encoded when the script ends, and written when the batch does.
local FORMAT = 1
local MAX_RECENT_BYTES = 256 * 1024

-- A slot has a record and its text, each false if the key is empty. These are the batch's, by key and by record.
local slots, slotCount, slotOf
local saved, quoted = {}, {}
-- Decoding is most of what a script would cost, so slots outlive their batch. One is used again only for the same text.
local recent, older, recentBytes = {}, {}, 0

function Records.begin()
  slots, slotCount, slotOf = {}, 0, {}
end

function Records.count()
  return slotCount
end

local function hold(key, slot)
  slots[key], slotCount = slot, slotCount + 1
  return slot
end

local function read(key)
  local text, slot = call('GET', key), recent[key] or older[key]
  return hold(key, slot and slot.text == text and slot or { text = text })
end

local function decode(key, text)
  local record = text and cjson.decode(text)
  if record and record.v > FORMAT then error({ err = 'FORMAT ' .. key .. ' was written by a newer Brood' }) end
  return record
end

function Records.get(key)
  local slot = slots[key] or read(key)
  if slot.record == nil then slot.record = decode(key, slot.text) end
  if not slot.record then return nil end
  slotOf[slot.record] = slot
  return slot.record
end

local function change(key, record)
  local slot = slots[key] or hold(key, {})
  slot.record, saved[slot] = record, true
  return slot
end

function Records.save(key, record)
  record.v = FORMAT
  slotOf[record] = change(key, record)
  return record
end

function Records.delete(key)
  change(key, false)
end

function Records.commit()
  if next(saved) == nil then return end
  for slot in pairs(saved) do saved[slot] = slot.record and cjson.encode(slot.record) end
  for slot, text in pairs(saved) do
    slot.text, slot.isUnwritten, slot.expiresAt = text, true, text and slot.record.expiresAt
  end
  saved = {}
end

-- Forgets whatever the script has done to records. Its other writes stand, since Redis does not roll back.
function Records.rollBack()
  for key, slot in pairs(slots) do
    slot.record = nil
    if slot.text == nil then slots[key] = nil end
  end
  saved, quoted, recent, older = {}, {}, {}, {}
end

local function write(key, slot)
  if not slot.text then return call('DEL', key) end
  if slot.expiresAt then return call('SET', key, slot.text, 'PXAT', slot.expiresAt) end
  call('SET', key, slot.text)
end

function Records.flush()
  if recentBytes > MAX_RECENT_BYTES then recent, older, recentBytes = {}, recent, 0 end
  for key, slot in pairs(slots) do
    if slot.isUnwritten then write(key, slot) end
    if slot.text and (slot.isUnwritten or recent[key] ~= slot) then recent[key], recentBytes = slot, recentBytes + #slot.text end
    slot.isUnwritten = nil
  end
end

-- Stands for a record in a reply, which then gets the text that there is and need not encode it again.
function Records.quote(record)
  if not record then return nil end
  quoted[#quoted + 1] = slotOf[record]
  return { ['$'] = #quoted }
end

-- No text can pass for a quote, since its quotation marks would be escaped.
function Records.unquote(json)
  if #quoted == 0 then return json end
  json = json:gsub('{"%$":(%d+)}', function(index) return quoted[tonumber(index)].text end)
  quoted = {}
  return json
end
