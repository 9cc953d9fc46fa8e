-- For operations that report counts.

-- figures returns a round's counts. Its goods are available only while the caps have room.
local function figures(round, caps_have_room)
  local ids, list = load_rounds().goods(round)
  local goods = {}
  for i, c in ipairs(list) do
    local remaining = room(c, c.stock)
    goods[i] = {
      id = ids[i], stock = c.stock, held = c.held, sold = c.sold, remaining = remaining,
      available = caps_have_room and remaining > 0, removed = c.listed == 0 or nil,
    }
  end
  return { round = round, goods = goods[1] and goods, dropped = round <= (head.dropping or 0) or nil }
end
