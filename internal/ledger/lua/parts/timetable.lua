-- For operations that depend on the phase.

-- timetable returns the phase as far as switches and the clock decide it, the open windows, the current or next
-- window, and the next instant at which a window opens or closes.
local function timetable()
  if head.stage ~= 'live' and not head.frozen then
    return head.stage == 'seeded' and 'Scheduled' or 'Ended', {}
  end
  local windows = rules.windows or { head.opens and { from = head.opens, till = head.closes } }
  local open, coming, turns = {}, nil, NEVER
  for i = 1, #windows do
    local window = windows[i]
    local turn = now < window.from and window.from or window.till or NEVER
    if now < window.from then
      if not coming or window.from < coming.from then coming = window end
    elseif now < turn then
      open[#open + 1] = window
    end
    if now < turn and turn < turns then turns = turn end
  end
  local phase = head.frozen and 'Frozen' or (head.paused or head.halted) and 'Paused'
    or open[1] and 'Open' or coming and 'Scheduled' or 'Ended'
  return phase, open, open[1] or coming, turns < NEVER and turns or nil
end
