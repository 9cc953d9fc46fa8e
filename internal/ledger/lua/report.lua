-- Reports the sale as it stands.
--
-- result  JSON; see wireReport in report.go

local function caps_have_room(open)
  if room(counter(LIFETIME), rules.lifetimeUnits or NEVER) == 0 then return false end
  for _, window in ipairs(open) do
    if not window.units or room(counter(window_field(head.round, window.name)), window.units) > 0 then return true end
  end
  return not open[1]
end

local phase, open, window, changes = timetable()
local round = figures(head.round, not head.frozen and caps_have_room(open))
local available = false
for _, good in ipairs(round.goods or {}) do available = available or good.available end
if phase == 'Open' and not available then phase = 'SoldOut' end
return 'ok', cjson.encode({
  phase = phase, opens = window and window.from, closes = window and window.till, changes = changes,
  round = round, refusals = get_json('refusals'), consumers = get_json('consumers'), head = head,
  refreshAt = rules.refreshAt,
})
