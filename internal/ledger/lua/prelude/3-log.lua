-- The log and the holds. All events of one call share a stream entry, whose id is the number of the last of them.
-- The entry has two lists of fixed width. One has each event's state (in upper case for an order's first event) and
-- round; the other has its order's address, which is the digests of its buyer and of its idempotency key.
-- A member of the holds set lists the addresses of orders to look at when its score comes.

local ADDRESS_BYTES, ORDER_START = 28, '>c1I4I8I8'
local changes, addresses, emitted = {}, {}, 0

-- emit logs the same change for one order or several.
local function emit(change, of)
  local n, at = #of / ADDRESS_BYTES, #changes + 1
  changes[at], addresses[at], emitted = n == 1 and change or string.rep(change, n), of, emitted + n
end

local function lapse_at(deadline, listed)
  defer('ZADD', HOLDS, digits(deadline), listed)
  tip.due, changed = tip.due == 0 and deadline or math.min(tip.due, deadline), true
end
