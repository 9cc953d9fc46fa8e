-- Orders and buyers.
--
-- Most buyers order once, and then the buyer's field holds that order and nothing else is stored. With a second
-- order the field turns into a tally, each order moves to its address, and an index gives the nth key.
--
-- An order is its state (1 byte), round (4), creation time (8), deadline (8), key digest (12), nonce (8), basket,
-- then text that only Go reads, and last its window's name and that name's length.

local HELD, SOLD, RELEASED, EXPIRED, REFUNDED = 'h', 's', 'r', 'e', 'f'

-- orders is nil until load_orders is called.
local orders

local function load_orders()
  if orders then return orders end
  orders = {}
  local COUNTED_AS, TALLY, SWEEP_BYTES = { h = 'held', s = 'sold' }, 84, 32 * 1024
  local byte = string.byte
  local shares, tallies, edited = {}, {}, {}

  local function key_of(order) return sub(order, 22, 33) end
  local function index_field(buyer, n) return pack('>c1c16I4', '#', buyer, n) end
  local function is_tally(row) return byte(row) == TALLY end
  orders.key_of, orders.index_field, orders.is_tally = key_of, index_field, is_tally

  local function prefetch(fields)
    local values = fetch(fields, 1, #fields)
    for i = 1, #values do
      if cache[fields[i]] == nil then cache[fields[i]] = values[i] end
    end
  end

  -- read_ahead has the nth buyer's order with the nth key at hand for find, in two calls to Redis at most.
  -- A key may have more text after its digest.
  function orders.read_ahead(buyers, keys)
    local fields, n = {}, 0
    for i = 1, #buyers do
      if cache[buyers[i]] == nil then n = n + 1; fields[n] = buyers[i] end
    end
    prefetch(fields)
    fields, n = {}, 0
    for i = 1, #buyers do
      local row = cache[buyers[i]]
      if row and is_tally(row) then n = n + 1; fields[n] = buyers[i] .. sub(keys[i], 1, 12) end
    end
    prefetch(fields)
  end

  -- read_addresses returns the buyers and keys of the orders from first to last in a list, and reads those ahead.
  function orders.read_addresses(list, first, last)
    local buyers, keys = {}, {}
    for i = 1, last - first + 1 do
      buyers[i], keys[i] = decode('c16c12', list, (first + i - 2) * ADDRESS_BYTES + 1)
    end
    orders.read_ahead(buyers, keys)
    return buyers, keys
  end

  -- find returns an order and the field that it is in, or nothing.
  function orders.find(buyer, key)
    local row = get(buyer)
    if not row then return end
    if is_tally(row) then
      local field = buyer .. key
      return get(field) or nil, field
    end
    if key_of(row) == key then return row, buyer end
  end

  -- share_of maps each counter that an order counts in to its units there. It also returns its round and state.
  local function share_of(order)
    local state, round, basket = decode('>c1I4', order)
    basket = decode('>I2c0', order, 42)
    local length = byte(order, -1)
    local window = length > 0 and sub(order, -1 - length, -2)
    local known = shares[basket]
    if not known or known.round ~= round or known.window ~= window then
      local goods, quantities, units = basket_lines(basket)
      local number = digits(round)
      local share = { [LIFETIME] = units, [round_field(number)] = units }
      if window then share[window_field(number, window)] = units end
      for i = 1, #goods do share[good_field(number, goods[i])] = quantities[i] end
      known = { round = round, window = window, share = share }
      shares[basket] = known
    end
    return known.share, round, state
  end

  -- charge adds an order's share to a buyer's usage, or with sign -1 takes it off. Only the latest round's is kept.
  local function charge(tally, sign, share, round)
    if round > tally.round then
      tally.round, tally.used = round, { [LIFETIME] = tally.used[LIFETIME] }
    end
    local used, latest = tally.used, round == tally.round
    for field, units in pairs(share) do
      if latest or field == LIFETIME then used[field] = (used[field] or 0) + sign * units end
    end
  end

  local function file(tally, buyer, order)
    local key, share, round, state = key_of(order), share_of(order)
    tally.last = tally.last + 1
    put(buyer .. key, order)
    put(index_field(buyer, tally.last), key)
    if COUNTED_AS[state] then charge(tally, 1, share, round) end
  end

  local function read_tally(buyer)
    local tally = tallies[buyer]
    if not tally then
      tally = cmsgpack.unpack(sub(cache[buyer], 2))
      tallies[buyer] = tally
    end
    return tally
  end

  -- edit_tally returns the tally of a known buyer, to be saved. It makes one if the buyer has a lone order.
  local function edit_tally(buyer)
    local row = cache[buyer]
    if not tallies[buyer] and not is_tally(row) then
      tallies[buyer], cache[buyer] = { first = 1, last = 0, round = 0, used = {} }, 'T'
      file(tallies[buyer], buyer, row)
    end
    edited[buyer] = read_tally(buyer)
    return edited[buyer]
  end
  orders.read_tally, orders.edit_tally = read_tally, edit_tally

  function orders.save_tallies()
    for buyer, tally in pairs(edited) do put(buyer, 'T' .. cmsgpack.pack(tally)) end
  end

  -- usage maps counters to a known buyer's units in them, or is nil if there are none.
  function orders.usage(buyer)
    local row = cache[buyer]
    if is_tally(row) then return read_tally(buyer).used end
    local share, _, state = share_of(row)
    return COUNTED_AS[state] and share
  end

  -- add stores a new order. Counting it and logging it are the caller's part.
  function orders.add(buyer, order)
    if cache[buyer] then
      file(edit_tally(buyer), buyer, order)
    else
      put(buyer, order)
    end
  end

  -- count moves an order's units from one state's counts to another's. Either state may be nil.
  function orders.count(order, from, to)
    from, to = COUNTED_AS[from], COUNTED_AS[to]
    for field, units in pairs((share_of(order))) do
      local c = counter(field)
      if from then c[from] = c[from] - units end
      if to then c[to] = c[to] + units end
    end
  end

  -- emit_history logs the states that an order has been through.
  function orders.emit_history(buyer, order)
    local state, _, _, deadline = decode(ORDER_START, order)
    local round, address = sub(order, 2, 5), buyer .. key_of(order)
    emit((deadline > 0 and 'H' or 'S') .. round, address)
    if deadline > 0 and (state == SOLD or state == REFUNDED) then emit(SOLD .. round, address) end
    if not COUNTED_AS[state] then emit(state .. round, address) end
  end

  -- watch_hold sees to it that an order lapses on time, if it is held.
  function orders.watch_hold(buyer, order)
    local state, _, _, deadline = decode(ORDER_START, order)
    if state == HELD then lapse_at(deadline, buyer .. key_of(order)) end
  end

  -- note_late tells retention of an event in a superseded round.
  function orders.note_late(round, ends_hold)
    if round >= head.round then return end
    set('late', tip.events + emitted)
    if ends_hold then put('quiet:' .. round, digits(now)) end
  end

  -- move is the only change of an order's state. It returns the order as it then stands.
  function orders.move(buyer, order, field, to)
    local from, round = decode('>c1I4', order)
    orders.count(order, from, to)
    if field ~= buyer and not COUNTED_AS[from] ~= not COUNTED_AS[to] then
      charge(edit_tally(buyer), COUNTED_AS[to] and 1 or -1, share_of(order))
    end
    order = to .. sub(order, 2)
    put(field, order)
    emit(sub(order, 1, 5), buyer .. key_of(order))
    orders.note_late(round, from == HELD)
    return order
  end

  -- sweep expires a bounded share of the lapsed holds.
  function orders.sweep()
    local swept, bytes = 0, 0
    for _, listed in ipairs(call('ZRANGE', HOLDS, '-inf', digits(now), 'BYSCORE', 'LIMIT', '0', '64')) do
      local buyers, keys = orders.read_addresses(listed, 1, #listed / ADDRESS_BYTES)
      for i = 1, #buyers do
        local order, field = orders.find(buyers[i], keys[i])
        bytes = bytes + (order and #order or ADDRESS_BYTES)
        if order then
          local state, _, _, deadline = decode(ORDER_START, order)
          if state == HELD and deadline <= now then orders.move(buyers[i], order, field, EXPIRED) end
        end
      end
      swept = swept + 1
      if bytes >= SWEEP_BYTES then break end
    end
    local following = call('ZRANGE', HOLDS, swept, swept, 'WITHSCORES')
    if swept > 0 then defer('ZREMRANGEBYRANK', HOLDS, 0, swept - 1) end
    tip.due, changed = following[1] == '' and 0 or tonumber(following[2]), true
  end

  return orders
end
