-- Reads or changes a batch of orders, in order. Lapsed holds have expired by the time it runs.
--
-- ARGV[2]  a letter for each order: (l)ook, (c)onfirm, (r)elease, e(x)tend or re(f)und
-- ARGV[3…] each order's buyer digest, then each order's key digest and nonce
-- result   for each, '=' and the order as it now stands, or '-' and a refusal

if head.frozen then return 'frozen' end
load_orders()

local MOVES = { c = { HELD, SOLD }, r = { HELD, RELEASED }, f = { SOLD, REFUNDED } }

local function extend(buyer, order, field)
  local state, round, created, deadline = decode(ORDER_START, order)
  if state ~= HELD then return nil, 'wrong_state  ' .. state end
  local later = math.min(now + (rules.hold or 0), created + (rules.maxHold or 0))
  if later <= deadline then return nil, 'hold_limit' end
  order = pack(ORDER_START, state, round, created, later) .. sub(order, 22)
  put(field, order)
  orders.watch_hold(buyer, order)
  return order
end

local function act(action, buyer, identity)
  local order, field = orders.find(buyer, sub(identity, 1, 12))
  if not order or sub(order, 22, 41) ~= identity then return nil, 'unknown_order' end
  if action == 'l' then return order end
  if action == 'x' then return extend(buyer, order, field) end
  local state, from, to = sub(order, 1, 1), MOVES[action][1], MOVES[action][2]
  if state == to then return order end
  if state ~= from then return nil, 'wrong_state  ' .. state end
  return orders.move(buyer, order, field, to)
end

local argv, actions, answers = ARGV, ARGV[2], {}
local size = #actions
orders.read_ahead({ unpack(argv, 3, 2 + size) }, { unpack(argv, 3 + size) })
for i = 1, size do
  local order, refusal = act(sub(actions, i, i), argv[2 + i], argv[2 + size + i])
  answers[2 * i - 1], answers[2 * i] = pack('>c1I4', order and '=' or '-', #(order or refusal)), order or refusal
end
return 'ok', table.concat(answers)
