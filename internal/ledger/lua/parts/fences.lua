-- A fence disarms a writer's calls that may still be on their way. It stands until well after their not-after times.

local FENCE_MS = 10000

-- standing_fences maps each fenced writer to the end of its fence.
local function standing_fences()
  local fences = get_json('fenced')
  for name, till in pairs(fences) do
    if till <= now then fences[name] = nil end
  end
  return fences
end
