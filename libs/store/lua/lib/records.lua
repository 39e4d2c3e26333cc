-- A script changes a record in place, and saves it. Each is read once in a batch, and written once when that ends.
local FORMAT = 1
local MAX_RECENT_BYTES = 256 * 1024

-- A slot has a record, or false for none, and its text while that is known. These are the batch's, by key and by record.
local slots, slotCount, slotOf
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
  if slot.record then slotOf[slot.record] = slot end
  return slot
end

local function read(key)
  local text, slot = call('GET', key), recent[key] or older[key]
  if slot and slot.text == text and not slot.isUnwritten then return hold(key, slot) end
  local record = text and cjson.decode(text)
  if record and record.v > FORMAT then error({ err = 'FORMAT ' .. key .. ' was written by a newer Brood' }) end
  return hold(key, { record = record, text = text, isUnwritten = false })
end

function Records.get(key)
  return (slots[key] or read(key)).record or nil
end

local function change(key, record)
  local slot = slots[key]
  if not slot or slot.record ~= record then slot = hold(key, { record = record, text = false, isUnwritten = true }) end
  slot.text, slot.isUnwritten = false, true
  return record
end

function Records.save(key, record)
  record.v = FORMAT
  return change(key, record)
end

function Records.delete(key)
  change(key, false)
end

-- For when the script has made its last change to the record.
function Records.textOf(record)
  local slot = slotOf[record]
  slot.text = slot.text or cjson.encode(record)
  return slot.text
end

-- A script that failed may have changed a record without saving it.
function Records.forgetUnsaved()
  recent, older = {}, {}
  for key, slot in pairs(slots) do
    if slot.isUnwritten then slot.text = false else slots[key] = nil end
  end
end

function Records.flush()
  if recentBytes > MAX_RECENT_BYTES then recent, older, recentBytes = {}, recent, 0 end
  local lasting = {}
  for key, slot in pairs(slots) do
    local record, isUnwritten = slot.record, slot.isUnwritten
    local text = record and Records.textOf(record)
    if text and (isUnwritten or recent[key] ~= slot) then recent[key], recentBytes = slot, recentBytes + #text end
    if isUnwritten then
      slot.isUnwritten = false
      if not record then
        call('DEL', key)
      elseif record.expiresAt then
        call('SET', key, text, 'PXAT', record.expiresAt)
      else
        lasting[#lasting + 1], lasting[#lasting + 2] = key, text
      end
    end
  end
  callInParts('MSET', nil, lasting)
end
