-- Rounds, and the schedule that turns them.

local function load_rounds()
  local rounds = {}

  -- goods returns the ids of a round's goods, and their counters.
  function rounds.goods(round)
    local ids, fields, stem = get_json('goods:' .. round), {}, good_field(round, '')
    for i, id in ipairs(ids) do fields[i] = stem .. id end
    return ids, read_counters(fields)
  end

  -- stock gives a round the plan's goods. One that has left the plan stays in the round while it has orders.
  function rounds.stock(round)
    local old_ids, old = rounds.goods(round)
    for _, c in ipairs(old) do c.stock, c.listed = 0, 0 end
    local ids = {}
    for i, good in ipairs(get_json('catalog')) do
      local c = counter(good_field(round, good.id))
      ids[i], c.stock, c.limit, c.listed = good.id, good.stock, good.limit, 1
    end
    for i, c in ipairs(old) do
      if c.listed == 0 and c.held + c.sold > 0 then ids[#ids + 1] = old_ids[i] end
    end
    put('goods:' .. round, cjson.encode(ids))
    changed = true
  end

  -- start opens a later round with full stock. Under a schedule it has not begun until an occurrence joins it.
  function rounds.start(round)
    put('quiet:' .. head.round, digits(now))
    put('start:' .. round, digits(tip.events))
    put('refusals', '{}')
    set('round', round)
    set('begun', nil)
    rounds.stock(round)
  end

  -- reach brings a ledger that has lost data up to a round that is known to have begun.
  function rounds.reach(round)
    if round <= head.round then return end
    rounds.start(round)
    set('begun', true)
  end

  -- follow_schedule finds the occurrence that is in progress or next, and starts its round if it is due one.
  function rounds.follow_schedule()
    local opens, closes, turn
    for _, occurrence in ipairs(rules.scheduled and get_json('occurrences') or {}) do
      local from, till = occurrence[1], occurrence[2]
      -- An edit can put now inside an occurrence after the round has finished. That one is not held.
      local stillborn = head.begun and from <= head.edited and head.edited >= head.ends
      if till > now and not stillborn then
        opens, closes, turn = from, till, from
        if from <= now then
          if head.begun and from > head.edited and from >= head.ends then rounds.start(head.round + 1) end
          set('begun', true)
          set('ends', math.max(head.ends, till))
          turn = till
        end
        break
      end
    end
    set('opens', opens)
    set('closes', closes)
    set('turn', turn)
  end

  return rounds
end
