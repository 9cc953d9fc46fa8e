-- Opens the ledger: notices loss, catches up with the clock, and sets verdict if the operation must not run.
--
-- Each change raises the ledger's version and leaves it as the mark of the writer that made it. A witness is the
-- last change that a caller has seen. History is lost from its end, so that change is gone if any is, and only its
-- own writer could raise that mark again. That writer's witness shows the loss first, since a process that misses a
-- reply goes on as a new writer. commit.lua bounds the number of marks.
--
-- ARGV[1]  not-after time, whether WAIT follows, whether the operation may make a ledger, whether it is a fence,
--          writer, then any witnesses

local TIP = '>I8I8I8I8I8c8'
local not_after, wait_follows, makes_ledger, is_fence, writer, witness_at = decode('>I8BBBc8', ARGV[1])
local own_mark, purged, fenced, verdict = 'm:' .. writer, nil, nil, nil

do
  local stored = call('HMGET', BOOK, 'head', 'rules', 'tip', own_mark, 'fenced')
  local keys = call('EXISTS', BOOK, LOG, HOLDS, REFUSED)
  head, cache[own_mark] = stored[1] and cjson.decode(stored[1]) or nil, stored[4]
  fenced = stored[5] and string.find(stored[5], writer, 1, true)
  if head and head.format ~= FORMAT then
    error('this ledger has format ' .. tostring(head.format) .. '; run a release that knows it')
  end
  purged = head and head.purged
  if purged then
    head = nil
  elseif head then
    rules = cjson.decode(stored[2] or '{}')
    tip.epoch, tip.version, tip.events, tip.orders, tip.due, tip.writer = decode(TIP, stored[3])
  end
  if not purged and keys > 0 and (keys < #KEYS or not head) then load_loss().freeze() end
end

while witness_at <= #ARGV[1] do
  local epoch, version, round, by, from_status
  epoch, version, round, by, from_status, witness_at = decode('>I8I8I4c8B', ARGV[1], witness_at)
  local kept = head and tip.epoch > epoch
  if head and tip.epoch == epoch then kept = version <= tonumber(get('m:' .. by) or head.forgotten) end
  if not kept and (from_status == 1 or not purged) then
    load_loss().freeze(epoch > tip.epoch)
    if epoch > tip.epoch or version > tip.version then
      tip.epoch, tip.version, changed = epoch, math.max(tip.version, version), true
    end
  end
  if head and head.frozen then load_rounds().reach(round) end
end
if head and tip.epoch == 0 then tip.epoch = now end

-- The caller has given up on a call that is late, or whose writer it has fenced.
if now > not_after or fenced then
  verdict = 'again'
elseif not head then
  if makes_ledger == 0 then verdict = 'unknown_sale' end
elseif not head.frozen and is_fence == 0 then
  if head.turn and now >= head.turn and head.stage ~= 'closed' then load_rounds().follow_schedule() end
  if tip.due > 0 and tip.due <= now then load_orders().sweep() end
  if tip.due > 0 and tip.due <= now then verdict = 'again' end
end
