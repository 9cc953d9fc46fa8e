-- Merges exported orders into a frozen ledger. Stock and limits do not bind: these orders were already promised.
--
-- ARGV[2…]  for each order, its buyer digest and the order
-- result    a letter for each: (r)estored, (u)nchanged, or in (c)onflict with another order of that buyer and key

-- Of two copies of an order, the further one wins. A payment outranks an expiry that never saw it.
local PROGRESS = { [HELD] = 0, [EXPIRED] = 1, [RELEASED] = 1, [SOLD] = 2, [REFUNDED] = 3 }
local rounds, listed = load_rounds(), {}
load_orders()

-- list_goods makes sure that a round's figures show the goods of an order.
local function list_goods(round, order)
  if not get('goods:' .. round) then rounds.stock(round) end
  if not listed[round] then
    listed[round] = { ids = get_json('goods:' .. round), has = {} }
    for _, id in ipairs(listed[round].ids) do listed[round].has[id] = true end
  end
  local list = listed[round]
  for _, id in ipairs((basket_lines((decode('>I2c0', order, 42))))) do
    if not list.has[id] then
      list.has[id], list.ids[#list.ids + 1] = true, id
      put('goods:' .. round, cjson.encode(list.ids))
    end
  end
end

local function insert(buyer, order)
  local state, round = decode('>c1I4', order)
  rounds.reach(round)
  list_goods(round, order)
  orders.add(buyer, order)
  orders.count(order, nil, state)
  orders.emit_history(buyer, order)
  orders.note_late(round, true)
  orders.watch_hold(buyer, order)
  tip.orders = tip.orders + 1
end

local function merge(buyer, order)
  local known, field = orders.find(buyer, orders.key_of(order))
  if not known then
    -- Retention has dropped this order and kept its counts.
    if decode('>I4', order, 2) <= (head.dropping or 0) then return 'u' end
    insert(buyer, order)
    return 'r'
  end
  if sub(known, 34, 41) ~= sub(order, 34, 41) then return 'c' end
  local state, _, _, deadline = decode(ORDER_START, order)
  local known_state, _, _, known_deadline = decode(ORDER_START, known)
  if PROGRESS[state] > PROGRESS[known_state] then
    if state == REFUNDED and known_state ~= SOLD then known = orders.move(buyer, known, field, SOLD) end
    orders.move(buyer, known, field, state)
  elseif state == HELD and known_state == HELD and deadline > known_deadline then
    known = sub(known, 1, 13) .. sub(order, 14, 21) .. sub(known, 22)
    put(field, known)
    orders.watch_hold(buyer, known)
  else
    return 'u'
  end
  return 'r'
end

if not head.frozen then return 'not_frozen' end
if not mended() then return 'again' end
local answers = {}
for i = 2, #ARGV, 2 do answers[i / 2] = merge(ARGV[i], ARGV[i + 1]) end
return 'ok', table.concat(answers)
