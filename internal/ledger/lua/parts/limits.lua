-- For buying: whether stock, caps and limits leave room for a request, and in which window.
--
-- ARGV[3]  the baskets of all the requests, end to end
-- A refusal is its code, reason and subject, with a space between them.

local round = digits(head.round)

-- Each line of each basket has its good's id and counter, and its quantity.
local ids, quantities = basket_lines(ARGV[3])
local goods, lifetime, all_goods
do
  local fields, stem, lines = {}, good_field(round, ''), #ids
  for i = 1, lines do fields[i] = stem .. ids[i] end
  fields[lines + 1], fields[lines + 2] = LIFETIME, round_field(round)
  goods = read_counters(fields)
  lifetime, all_goods = goods[lines + 1], goods[lines + 2]
end

-- admitting returns the open windows that admit one of the listed groups. A named one gets its counter.
local function admitting(open, listed)
  local windows, groups, at = {}, {}, 1
  while at <= #listed do
    local group
    group, at = decode('>I2c0', listed, at)
    groups[group] = true
  end
  for i = 1, #open do
    local window = open[i]
    local admits = not window.audience
    for j = 1, admits and 0 or #window.audience do admits = admits or groups[window.audience[j]] end
    if admits then
      windows[#windows + 1], window.counter = window, window.name and counter(window_field(round, window.name))
    end
  end
  return windows
end

-- shortage is the refusal for lines that do not fit in a window. What has nothing left outranks what has too little.
local function shortage(from, to, units, window)
  local short
  local function weigh(c, cap, wanted, reason, id)
    local left = cap and room(c, cap) or NEVER
    if left >= wanted then return end
    reason = reason or cap - c.sold >= (left == 0 and 1 or wanted) and 'held' or 'gone'
    short = short or 'insufficient_stock ' .. reason .. ' ' .. id
    return left == 0 and 'sold_out ' .. reason .. ' ' .. id
  end
  for i = from, to do
    local none = weigh(goods[i], goods[i].stock, quantities[i], nil, ids[i])
    if none then return none end
  end
  return weigh(lifetime, rules.lifetimeUnits, units, 'lifetime', '')
    or weigh(window.counter, window.units, units, 'window', '') or short
end

-- choose takes the lines from..to, of so many units in all, for a buyer who has used this much. It returns the first
-- of the windows with room for them, and for how many such buyers; or else the refusal.
local function choose(from, to, units, windows, used)
  local fit = rules.lifetimeUnits and room(lifetime, rules.lifetimeUnits) / units or NEVER
  for i = from, to do
    local c, quantity = goods[i], quantities[i]
    if c.limit > 0 and (used[c.field] or 0) + quantity > c.limit then return 'limit_reached' end
    local times = room(c, c.stock) / quantity
    if times < fit then fit = times end
  end
  if rules.lifetimePerBuyer and (used[LIFETIME] or 0) + units > rules.lifetimePerBuyer
    or rules.perBuyer and (used[all_goods.field] or 0) + units > rules.perBuyer then
    return 'limit_reached'
  end
  local first_full
  for i = 1, #windows do
    local window = windows[i]
    if not window.perBuyer or (used[window.counter.field] or 0) + units <= window.perBuyer then
      local times = window.units and math.min(fit, room(window.counter, window.units) / units) or fit
      if times >= 1 then return window, times - times % 1 end
      first_full = first_full or window
    end
  end
  return first_full and shortage(from, to, units, first_full) or 'limit_reached'
end
