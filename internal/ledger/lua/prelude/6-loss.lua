-- Making a ledger, and freezing one that has lost data.

local function load_loss()
  local loss = {}

  -- Each key is made once and never emptied: during a slot migration a missing key would abort scripts, and a missing
  -- key can then only mean loss.
  local function make_keys()
    if call('EXISTS', LOG) == 0 then call('XADD', LOG, 'MAXLEN', '0', '0-1', 'at', '0') end
    call('ZADD', HOLDS, '+inf', '')
    call('ZADD', REFUSED, '-inf', '')
  end

  function loss.make_ledger(stage)
    call('UNLINK', BOOK, LOG, HOLDS, REFUSED)
    make_keys()
    cache, rules, head_changed = {}, {}, true
    head = {
      format = FORMAT, stage = stage, owner = '', uid = '', generation = 0, enforced = 0,
      lineage = now, round = 1, ends = 0, edited = 0, trimmed = 0, dropped = 0, forgotten = 0,
    }
  end

  -- A cursor is good for one lineage, within which the log only grows.
  function loss.expire_cursors() set('lineage', math.max(now, head.lineage + 1)) end

  -- freeze does little to a ledger that is frozen already, unless it has lost the recovery from that freeze.
  function loss.freeze(lost_recovery)
    if not head then loss.make_ledger('closed') end
    local log_lost, holds_lost = call('EXISTS', LOG) == 0, call('EXISTS', HOLDS) == 0
    make_keys()
    if log_lost then set('trimmed', tip.events) end
    local fresh = lost_recovery or not head.frozen
    if log_lost or fresh then loss.expire_cursors() end
    if log_lost or holds_lost then
      local unfinished = head.mend or {}
      set('mend', { cursor = '0', log = log_lost or unfinished.log, holds = holds_lost or unfinished.holds })
    end
    if not fresh then return end
    set('frozen', true)
    set('begun', true)
    -- The plan may be as old as the rest, and whatever resetCounter the controller brings next was set too early to thaw.
    set('enforced', 0)
    set('reset_unread', true)
  end

  return loss
end
