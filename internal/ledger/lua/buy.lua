-- Decides a batch of purchases. They come grouped by request, which is a basket and the buyer's groups.
-- Those in a row that get the same answer make a run, and the new buyers of a run are weighed only once.
--
-- ARGV[2]  for each request, its number of purchases, of lines and of units, and its groups
-- ARGV[3]  see parts/limits.lua
-- ARGV[4]  each purchase's address
-- ARGV[5…] each purchase's buyer digest, then each purchase's part of the order, from the key digest on
-- result   the deadline of new holds, then for each run: its length; '+' and the window's name, '=' and the order that
--          has this key, or '-' and a refusal; and, unless refused, each line's units remaining after the run

if head.frozen then return 'frozen' end
if head.stage == 'seeded' then return 'unknown_sale' end

local argv, size = ARGV, #ARGV[4] / ADDRESS_BYTES
local BUYER, BODY = 4, 4 + size
local NO_USAGE = {}

local phase, open, next_window = timetable()
local gate = phase == 'Paused' and 'paused' or phase == 'Ended' and 'ended'
  or phase == 'Scheduled' and 'not_open  ' .. digits(next_window.from)
local deadline = rules.hold and now + rules.hold or 0
local counted_as = rules.hold and 'held' or 'sold'
local order_start = pack(ORDER_START, rules.hold and HELD or SOLD, head.round, now, deadline)

-- From here on, a buyer is known if and only if the cache has that field.
do
  local rows, buyers, keys = fetch(argv, BUYER + 1, BUYER + size), nil, nil
  for i = 1, size do
    if rows[i] then
      local buyer = argv[BUYER + i]
      if not buyers then buyers, keys = {}, {} end
      cache[buyer], buyers[#buyers + 1], keys[#keys + 1] = cache[buyer] or rows[i], buyer, argv[BODY + i]
    end
  end
  if buyers then load_orders().read_ahead(buyers, keys) end
end

-- The request at hand: its lines, their units, the windows that admit it, and what refuses it whoever the buyer is.
local from, to, units, windows, barred = 1, 0, nil, nil, nil

-- judge returns what choose does for a purchase, or nil and the order that has its key.
local function judge(i)
  local buyer, used = argv[BUYER + i], nil
  if cache[buyer] then
    local known = load_orders().find(buyer, sub(argv[BODY + i], 1, 12))
    if known then return nil, known end
    used = orders.usage(buyer)
  end
  if barred then return barred end
  return choose(from, to, units, windows, used or NO_USAGE)
end

-- run_end returns where a run with this outcome ends, at last at the latest. Given a suffix, it stores the run's orders.
local function run_end(first, last, outcome, suffix)
  local i, began_new = first, not cache[argv[BUYER + first]]
  repeat
    if suffix then
      local buyer = argv[BUYER + i]
      local store = cache[buyer] and orders.add or put
      store(buyer, order_start .. argv[BODY + i] .. suffix)
    end
    i = i + 1
  until i > last or (cache[argv[BUYER + i]] or not began_new) and judge(i) ~= outcome
  return i - 1
end

-- place makes the orders of a run, and returns where it ends.
local placed = {}
local function place(first, last, window)
  local name = window.name or ''
  last = run_end(first, last, window, name .. string.char(#name))
  local n, cap = last - first + 1, window.counter
  for i = from, to do goods[i][counted_as] = goods[i][counted_as] + n * quantities[i] end
  lifetime[counted_as], all_goods[counted_as] = lifetime[counted_as] + n * units, all_goods[counted_as] + n * units
  if cap then cap[counted_as] = cap[counted_as] + n * units end
  placed[#placed + 1] = n == size and argv[4] or sub(argv[4], (first - 1) * ADDRESS_BYTES + 1, last * ADDRESS_BYTES)
  return last, '+', name
end

-- turn_away is place for a refusal. It remembers who came too late, if the sale asks for that.
local refused_room
local function turn_away(first, last, refusal)
  last = run_end(first, last, refusal)
  if rules.keepRefused and sub(refusal, 1, 8) == 'sold_out' then
    refused_room = refused_room or rules.keepRefused - (call('ZCARD', REFUSED) - 1)
    for i = first, last do
      if refused_room <= 0 then break end
      local _, buyer = decode('>I2c0Bc0', argv[BODY + i], 21)
      refused_room = refused_room - call('ZADD', REFUSED, 'NX', digits(now), buyer)
    end
  end
  return last, '-', refusal
end

local answers, answered, admitted = { pack('>I8', deadline) }, 1, {}
local first, at = 1, 1
while at <= #argv[2] do
  local purchases, lines, listed
  purchases, lines, units, listed, at = decode('>I2BI8I4c0', argv[2], at)
  from, to, windows = to + 1, to + lines, admitted[listed] or admitting(open, listed)
  admitted[listed], barred = windows, gate or not windows[1] and 'not_eligible'
  for i = from, to do barred = barred or goods[i].listed == 0 and 'unknown_good  ' .. ids[i] end

  local last = first + purchases - 1
  while first <= last do
    local outcome, detail = judge(first)
    local through, kind, text = first, '=', detail
    if outcome and detail then
      through, kind, text = place(first, detail <= last - first and first + detail - 1 or last, outcome)
    elseif outcome then
      through, kind, text = turn_away(first, last, outcome)
    end
    answers[answered + 1], answers[answered + 2] = pack('>I2c1I4', through - first + 1, kind, #text), text
    answered, first = answered + 2, through + 1
    for i = from, kind == '-' and 0 or to do
      answered = answered + 1
      answers[answered] = pack('>I4', room(goods[i], goods[i].stock))
    end
  end
end

if placed[1] then
  local listed = placed[2] and table.concat(placed) or placed[1]
  tip.orders = tip.orders + #listed / ADDRESS_BYTES
  emit(pack('>c1I4', rules.hold and 'H' or 'S', head.round), listed)
  if rules.hold then lapse_at(deadline, listed) end
end
return 'ok', table.concat(answers)
