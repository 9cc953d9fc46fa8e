-- Turns one of the ledger's switches.
--
-- ARGV[2]  'pause' or 'resume' (the emergency stop), 'thaw', 'purge', 'fence', or 'close'
-- ARGV[3…] for 'close', the owner and the uid whose ledger it must be; for 'fence', a writer

local PURGE_NOTICE_MS = '86400000'
local switches = {}

function switches.pause() set('halted', true) end

function switches.resume() set('halted', nil) end

function switches.fence()
  local fences = standing_fences()
  fences[ARGV[3]] = now + FENCE_MS
  put('fenced', cjson.encode(fences))
end

function switches.close()
  if head.owner ~= ARGV[3] or head.uid ~= ARGV[4] and head.uid ~= '' then return 'stale' end
  set('uid', '')
  set('stage', 'closed')
end

function switches.thaw()
  if not head.frozen then return 'not_frozen' end
  if not mended() then return 'again' end
  thaw()
  load_rounds().follow_schedule()
end

-- The notice tells processes that remember the ledger that it was not lost.
function switches.purge()
  if head.uid ~= '' then return 'not_deleted' end
  call('UNLINK', BOOK, LOG, HOLDS, REFUSED)
  call('HSET', BOOK, 'head', cjson.encode({ format = FORMAT, purged = true }))
  call('PEXPIRE', BOOK, PURGE_NOTICE_MS)
  head, tip.epoch = nil, 0
end

return switches[ARGV[2]]() or 'ok'
