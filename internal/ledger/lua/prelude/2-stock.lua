-- A counter holds the held and sold units of one good, window or round, or of the sale's lifetime. A good's counter
-- also holds its stock and limit in that round, so a finished round's figures stay.

local COUNTER, LIFETIME = '>I8I8I8I8B', 'life'
local counters = {}

local function good_field(round, id) return 'g' .. round .. ':' .. id end
local function window_field(round, name) return 'w' .. round .. ':' .. name end
local function round_field(round) return 'a' .. round end

-- read_counters returns the counters of some fields, for one call to Redis. The commit saves those that have changed.
local function read_counters(fields)
  local list = fetch(fields, 1, #fields)
  for i = 1, #list do
    local field = fields[i]
    local c = counters[field]
    if not c then
      local stored = list[i] or pack(COUNTER, 0, 0, 0, 0, 0)
      local held, sold, stock, limit, listed = decode(COUNTER, stored)
      c = { field = field, stored = stored, held = held, sold = sold, stock = stock, limit = limit, listed = listed }
      counters[field] = c
    end
    list[i] = c
  end
  return list
end

local function counter(field) return counters[field] or read_counters({ field })[1] end

-- room is what is left of a cap.
local function room(c, cap)
  local left = cap - c.held - c.sold
  return left > 0 and left or 0
end

-- basket_lines returns the goods of a basket, their quantities and the sum of those.
local function basket_lines(basket)
  local goods, quantities, units, at, n = {}, {}, 0, 1, 0
  while at <= #basket do
    n = n + 1
    goods[n], quantities[n], at = decode('>I2c0I4', basket, at)
    units = units + quantities[n]
  end
  return goods, quantities, units
end
