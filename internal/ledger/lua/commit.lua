-- Ends every script: runs the operation, which returns its verdict and result, and writes what has changed.
--
-- result  the verdict, the time, the round, the tip, and the operation's result.
--         The verdict is 'ok', 'again', or why nothing was done.

local MOST_WRITERS = 256

-- enlist adds this writer to those that keep their marks. A witness of any other is held to head.forgotten. The lowest
-- mark makes room, so that head.forgotten passes a lost version only after as many writers have missed the loss.
local function enlist()
  local writers, width = get('writers') or '', #writer
  if #writers >= MOST_WRITERS * width then
    local fields, lowest = {}, 1
    for i = 1, #writers / width do fields[i] = 'm:' .. sub(writers, (i - 1) * width + 1, i * width) end
    local marks = fetch(fields, 1, #fields)
    for i = 2, #marks do
      if tonumber(marks[i]) < tonumber(marks[lowest]) then lowest = i end
    end
    set('forgotten', math.max(head.forgotten, tonumber(marks[lowest])))
    defer('HDEL', BOOK, fields[lowest])
    writers = sub(writers, 1, (lowest - 1) * width) .. sub(writers, lowest * width + 1)
  end
  put('writers', writers .. writer)
end

local result
if not verdict then verdict, result = operate() end

if head then
  for field, c in pairs(counters) do
    local value = pack(COUNTER, c.held, c.sold, c.stock, c.limit, c.listed)
    if value ~= c.stored then put(field, value) end
  end
  if orders then orders.save_tallies() end
  if emitted > 0 then
    tip.events, changed = tip.events + emitted, true
    call('XADD', LOG, digits(tip.events) .. '-0',
      'at', digits(now), 'changes', table.concat(changes), 'orders', table.concat(addresses))
  end
  changed = changed or head_changed
  if changed and not cache[own_mark] then enlist() end
  if changed then tip.version, tip.writer = tip.version + 1, writer end
end

local packed_tip = pack(TIP, tip.epoch, tip.version, tip.events, tip.orders, tip.due, tip.writer)

if head then
  if head_changed then put('head', cjson.encode(head)) end
  if changed then
    put(own_mark, digits(tip.version))
    put('tip', packed_tip)
  elseif wait_follows == 1 then
    -- After a call that wrote nothing, WAIT would succeed before any replica has what the call read.
    put('sync', '')
  end
  for first = 1, written, MOST_ARGUMENTS do
    call('HSET', BOOK, unpack(writes, first, math.min(first + MOST_ARGUMENTS - 1, written)))
  end
  for i = 1, #deferred do call(unpack(deferred[i])) end
end

return pack('>Bc0I8I4', #verdict, verdict, now, head and head.round or 0) .. packed_tip .. (result or '')
