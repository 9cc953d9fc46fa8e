-- For operations that work on a frozen ledger.

-- mended rebuilds a bounded part of a lost log or holds set from the orders, and says whether nothing was left to do.
local function mended()
  local mend = head.mend
  if not mend then return true end
  load_orders()
  local page = call('HSCAN', BOOK, mend.cursor, 'MATCH', '@*', 'COUNT', '400')
  for i = 1, #page[2], 2 do
    local buyer, order = sub(page[2][i], 1, 16), page[2][i + 1]
    if not orders.is_tally(order) then
      if mend.log then orders.emit_history(buyer, order) end
      if mend.holds then orders.watch_hold(buyer, order) end
    end
  end
  set('mend', page[1] ~= '0' and { cursor = page[1], log = mend.log, holds = mend.holds } or nil)
  return false
end

-- thaw starts a new epoch, which outdates every earlier witness.
local function thaw()
  tip.epoch = math.max(now, tip.epoch + 1)
  load_loss().expire_cursors()
  set('frozen', nil)
  -- An occurrence in progress may have sold already, so it joins this round rather than starting the next.
  set('edited', now)
  set('ends', math.max(head.ends, now + 1))
end
