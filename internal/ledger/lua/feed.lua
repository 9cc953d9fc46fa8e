-- Reads the feed, or moves a named consumer.
--
-- ARGV[2]  'read', 'ack' or 'forget'
-- ARGV[3]  the cursor's lineage (0 without one) and position, and the most events
-- ARGV[4]  the consumer, or ''
-- result   for 'read', a page

local MOST_CONSUMERS, MOST_EVENTS = 100, 1000
local action, name = ARGV[2], ARGV[4]
local lineage, position, limit = decode('>I8I8I4', ARGV[3])

local function place_consumer(consumers, at)
  if consumers[name] == at then return true end
  consumers[name] = at
  local size = 0
  for _ in pairs(consumers) do size = size + 1 end
  if size > MOST_CONSUMERS then return false end
  put('consumers', cjson.encode(consumers))
  changed = true
  return true
end

if not mended() or emitted > 0 then return 'again' end
local consumers = name ~= '' and get_json('consumers') or {}
local acknowledged = math.max(consumers[name] or 0, head.trimmed)
if action == 'forget' then
  place_consumer(consumers, nil)
  return 'ok'
end
if lineage == 0 then
  position = acknowledged
elseif lineage ~= head.lineage or position > tip.events or action == 'read' and position < head.trimmed then
  return 'cursor_expired'
end
-- Reading names a consumer too, so that retention waits for it before its first acknowledgement.
if action == 'ack' then acknowledged = math.max(acknowledged, position) end
if name ~= '' and not place_consumer(consumers, acknowledged) then return 'too_large' end
if action == 'ack' then return 'ok' end
position = walk(position, MOST_EVENTS, limit, function(event, at, buyer, order)
  show(string.lower(event), at, buyer, order)
end)
return page_at(position, position < tip.events)
