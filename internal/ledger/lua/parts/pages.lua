-- For operations that page through the log. A page is the cursor reached, whether more follows, and its entries.

local PAGE_BYTES = 256 * 1024
local page, page_size, page_bytes = {}, 0, 0

local function show(state, at, buyer, order)
  page_size, page_bytes = page_size + 1, page_bytes + #order
  page[page_size] = pack('>c1I8c16I4', state, at, buyer, #order) .. order
end

local function page_is_full(limit) return page_size >= limit or page_bytes >= PAGE_BYTES end

local function page_at(position, more)
  return 'ok', pack('>I8I8B', head.lineage, position, more and 1 or 0) .. table.concat(page)
end

-- walk passes visit the events after a position, at most `most` of them or until the page is full, and returns the
-- position reached. It leaves out events whose order retention has dropped.
local function walk(position, most, limit, visit)
  local stop = math.min(position + most, tip.events)
  local function each(state, _, at, buyer, order)
    if order then visit(state, at, buyer, order) end
    return page_is_full(limit)
  end
  while position < stop do
    local entries = call('XRANGE', LOG, (position + 1) .. '-0', '+', 'COUNT', '8')
    if not entries[1] then error('the log ends before its last event') end
    for _, entry in ipairs(entries) do
      position = read_entry(entry, position, stop, each)
      if position == stop or page_is_full(limit) then return position end
    end
  end
  return position
end
