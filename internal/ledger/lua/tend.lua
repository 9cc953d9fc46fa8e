-- Does a bounded step of the work that no request asks for, and says when there will be more.
--
-- ARGV[2]  JSON: refusals to add to the round's counts
-- result   JSON: wake, the time of the next work; closed; and the plan's terms

local TRIM_BYTES = 48 * 1024

local function add_refusals()
  local more = cjson.decode(ARGV[2])
  if not next(more) then return end
  local counts = get_json('refusals')
  for code, n in pairs(more) do counts[code] = (counts[code] or 0) + n end
  put('refusals', cjson.encode(counts))
end

local function drop(field)
  cache[field] = false
  defer('HDEL', BOOK, field)
end

-- drop_order keeps the buyer's lifetime count, in a tally.
local function drop_order(buyer, key)
  local tally = orders.edit_tally(buyer)
  local field, at = buyer .. key, tally.first
  -- A rebuilt log is not in the buyer's order, so the first key takes the place of the one that goes.
  local first_key = get(orders.index_field(buyer, at))
  while at < tally.last and get(orders.index_field(buyer, at)) ~= key do at = at + 1 end
  if at > tally.first then put(orders.index_field(buyer, at), first_key) end
  drop(orders.index_field(buyer, tally.first))
  drop(field)
  tally.first = tally.first + 1
end

-- trim drops the oldest entries of the log with the orders that they began, and says whether the round is gone.
local function trim(round)
  local bytes, entries = 0, call('XRANGE', LOG, '-', '+', 'COUNT', '32')
  local done = not entries[1]
  local function each(state, its_round, _, buyer, order)
    if its_round > round then
      done = true
    elseif order and is_first_event(state) then
      drop_order(buyer, orders.key_of(order))
      bytes = bytes + #order
    end
  end
  for _, entry in ipairs(entries) do
    local last = read_entry(entry, 0, NEVER, each)
    if done then break end
    set('trimmed', last)
    if bytes >= TRIM_BYTES then break end
  end
  defer('XTRIM', LOG, 'MINID', (head.trimmed + 1) .. '-0')
  return done
end

-- retain returns when retention has work next. Settling and acknowledging change the tip, which also wakes it.
local function retain()
  local round = head.dropped + 1
  if not rules.retention or round >= head.round or counter(round_field(round)).held > 0 then return NEVER end
  if not get('quiet:' .. round) then put('quiet:' .. round, digits(now)) end
  local due = get('quiet:' .. round) + rules.retention
  if due > now then return due end
  local last = math.max(tonumber(get('start:' .. (round + 1)) or tip.events), head.late or 0)
  for _, acknowledged in pairs(get_json('consumers')) do
    if acknowledged < last then return NEVER end
  end
  set('dropping', round)
  if trim(round) then set('dropped', round) end
  return now
end

add_refusals()
if get('fenced') and not next(standing_fences()) then drop('fenced') end
local wake
if head.frozen then
  wake = mended() and NEVER or now
else
  wake = math.min(retain(), tip.due > 0 and tip.due or NEVER, head.stage ~= 'closed' and head.turn or NEVER)
end
return 'ok', cjson.encode({ wake = wake < NEVER and wake or nil, closed = head.uid == '', terms = rules.terms })
