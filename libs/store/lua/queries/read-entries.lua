-- A transcript's record and up to `limit` of the entries that Redis holds: the `unwritten` ones, or else those that end
-- at position `before` or `offset` above the end.
-- args: sessionId, limit, unwritten?, before?, offset?. Gives { length, last } with all that attached, or nothing.
local transcript = Transcripts.get(args.sessionId)
if not transcript then return nil end

local length = Transcripts.length(transcript.id)
local last = math.min(length, args.unwritten and transcript.written + args.limit or args.before or length - (args.offset or 0))
last = math.max(last, 0)
attach({ Records.transcripts.textOf(transcript.id) })
attach(Transcripts.range(transcript, args.unwritten and transcript.written or last - args.limit, last))
return { length = length, last = last }
