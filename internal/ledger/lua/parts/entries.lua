-- For operations that read the log.

local CHANGE_BYTES = 5
load_orders()

-- read_entry passes visit the events of an entry that come after one position and up to another, until it returns
-- true. An event's order is nil if retention has dropped it. It returns the position reached.
local function read_entry(entry, after, stop, visit)
  local last, at, states = tonumber(sub(entry[1], 1, -3)), tonumber(entry[2][2]), entry[2][4]
  local before = last - #states / CHANGE_BYTES
  after, stop = math.max(after, before), math.min(stop, last)
  local buyers, keys = orders.read_addresses(entry[2][6], after - before + 1, stop - before)
  for i = 1, #buyers do
    local state, round = decode('>c1I4', states, (after - before + i - 1) * CHANGE_BYTES + 1)
    local order = orders.find(buyers[i], keys[i])
    -- A key that retention has freed can be in use again, in a later round.
    if order and decode('>I4', order, 2) ~= round then order = nil end
    if visit(state, round, at, buyers[i], order) then return after + i end
  end
  return stop
end

local function is_first_event(state) return state == 'H' or state == 'S' end
