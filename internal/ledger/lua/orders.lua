-- Lists orders, oldest first.
--
-- ARGV[2]  the cursor's lineage (0 without one) and position, the most orders to return and to look at,
--          the round (0 for any), the state ('*' for any)
-- ARGV[3]  a buyer digest, if only that buyer's orders are wanted; the position then counts those
-- ARGV[4]  a key digest, if only that order is wanted
-- result   a page

local lineage, position, limit, most, round, state = decode('>I8I8I4I4I4c1', ARGV[2])

local function consider(buyer, order)
  if not order then return end
  local its_state, its_round = decode('>c1I4', order)
  if (round == 0 or round == its_round) and (state == '*' or state == its_state) then
    show(its_state, 0, buyer, order)
  end
end

local function of_buyer(buyer, key)
  local row = get(buyer)
  if key or not row or not orders.is_tally(row) then
    consider(buyer, key and orders.find(buyer, key) or not key and position == 0 and row)
    return page_at(1, false)
  end
  local tally = orders.read_tally(buyer)
  position = math.max(position, tally.first - 1)
  local stop = math.min(position + most, tally.last)
  while position < stop and not page_is_full(limit) do
    position = position + 1
    consider(buyer, (orders.find(buyer, get(orders.index_field(buyer, position)))))
  end
  return page_at(position, position < tally.last)
end

if lineage ~= 0 and lineage ~= head.lineage then return 'cursor_expired' end
if ARGV[3] then return of_buyer(ARGV[3], ARGV[4]) end
if not mended() or emitted > 0 then return 'again' end
position = math.max(position, head.trimmed, tonumber(get('start:' .. round) or 0))
position = walk(position, most, limit, function(event, _, buyer, order)
  if is_first_event(event) then consider(buyer, order) end
end)
return page_at(position, position < tip.events)
