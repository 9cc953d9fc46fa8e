-- Brings the ledger in line with one generation of a resource: seeds, adopts, restocks, resets and opens it.
--
-- ARGV[2]    JSON: owner, uid, generation, paused, reset; recorded, if the status holds a witness; replaces, the
--            claim that the caller has found safe to take over; freeze, the one that it has checked the spec since
-- ARGV[3…5]  the plan's rules, catalog and occurrences; absent if the spec is not valid
-- verdicts   'recheck' with the ledger's freeze and claim; 'stale'; 'reverted' with the ledger's resetCounter

local want, has_plan = cjson.decode(ARGV[2]), ARGV[3] ~= nil
local rounds = load_rounds()

local function claim()
  if not head then
    load_loss().make_ledger('seeded')
    tip.epoch = now
    set('reset_unread', true)
  end
  set('adopted', head.owner ~= '' or nil)
  set('owner', want.owner)
  set('uid', want.uid)
  set('generation', 0)
  set('enforced', 0)
end

local function edit(resets)
  for _, window in ipairs(rules.windows or {}) do
    if window.from <= now then set('begun', true) end
  end
  -- A round of windows has no recorded end: it lasts until this edit, and an occurrence in progress joins it.
  if not rules.scheduled then set('ends', math.max(head.ends, now + 1)) end
  put('rules', ARGV[3])
  put('catalog', ARGV[4])
  rules = get_json('rules')
  set('edited', now)
  set('enforced', want.generation)
  if resets then
    if head.frozen then thaw() end
    set('reset', want.reset)
    rounds.start(head.round + 1)
  elseif head.frozen or not (rules.scheduled and head.begun and now >= head.ends) then
    -- A finished round keeps its stock.
    rounds.stock(head.round)
  end
end

local function apply_plan()
  if head.reset_unread then
    set('reset', math.max(head.reset or 0, want.reset))
    set('reset_unread', nil)
  end
  if want.reset < head.reset then return 'reverted', digits(head.reset) end
  if head.enforced ~= want.generation then
    local resets = want.reset > head.reset
    if resets and not mended() then return 'again' end
    -- A closed ledger has not followed its schedule, and an edit first brings the round up to date.
    if not head.frozen then rounds.follow_schedule() end
    edit(resets)
  end
  if get('occurrences') ~= ARGV[5] then
    put('rules', ARGV[3])
    put('occurrences', ARGV[5])
    changed = true
  end
  if not head.frozen then rounds.follow_schedule() end
  return 'ok'
end

-- A cached spec may be from before a freeze. Were its resetCounter the first one read, today's would count as raised.
local freeze = has_plan and head and head.reset_unread and head.lineage or 0
local current = head and head.owner .. '/' .. head.uid or '/'
local ours = head and head.owner == want.owner and head.uid == want.uid
if freeze > 0 and want.freeze ~= freeze or not ours and want.replaces ~= current then
  return 'recheck', pack('>I8', freeze) .. current
end
if not ours then claim() end
if want.generation < head.generation then return 'stale' end
set('generation', want.generation)
set('paused', want.paused)
local verdict, result = 'ok', nil
if has_plan then verdict, result = apply_plan() end
-- Nothing is sold before the status holds the evidence that this ledger existed.
if want.recorded and head.enforced > 0 then set('stage', 'live') end
return verdict, result
