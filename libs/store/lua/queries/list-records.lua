-- One page of runs, top-level sessions or deliveries, newest first. args: kind, state?, cursor?, limit.
-- Gives { next? } with the records attached as they are stored. The start of its text follows each delivery.
local index, keyOf = Keys.topSessions, Keys.session
if args.kind == 'runs' then index, keyOf = args.state and Keys.runsIn(args.state) or Keys.allRuns, Keys.run end
if args.kind == 'deliveries' then index, keyOf = Keys.deliveriesIn(args.state or 'all'), Keys.delivery end

local from = args.cursor and '(' .. args.cursor or '+inf'
local found = call('ZREVRANGEBYSCORE', index, from, '-inf', 'WITHSCORES', 'LIMIT', 0, args.limit)
for i = 1, #found, 2 do
  local id = found[i]
  local record = call('GET', keyOf(id))
  if record then attach({ record, args.kind == 'deliveries' and call('GETRANGE', Keys.deliveryText(id), 0, 799) or nil }) end
end
return { next = #found == 2 * args.limit and found[#found] or nil }
