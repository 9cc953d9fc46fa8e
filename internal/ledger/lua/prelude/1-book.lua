-- A script is the prelude's files in name order, one operation, and commit.lua. docs/architecture.md has the format.
-- Lua makes each function anew in each call, so what a usual purchase can do without is made by a load_ function.
--
-- This file reads and writes the book. Redis cannot undo a script, so writes wait in memory for the commit.
--
-- KEYS     book (hash), log (stream), holds (sorted set), refused (sorted set)
-- ARGV[1]  see 7-open.lua

local BOOK, LOG, HOLDS, REFUSED = KEYS[1], KEYS[2], KEYS[3], KEYS[4]
local FORMAT, MOST_ARGUMENTS, NEVER = 1, 3000, math.huge

local call, pack, decode, sub = redis.call, struct.pack, struct.unpack, string.sub

local clock = call('TIME')
local now = clock[1] * 1000 + math.floor(clock[2] / 1000)

-- head is the sale's slow-moving state, nil without a ledger; rules is its plan; tip moves with every change.
local head, rules
local tip = { epoch = 0, version = 0, events = 0, orders = 0, due = 0, writer = '--------' }
local changed, head_changed = false, false

local cache, writes, written, deferred = {}, {}, 0, {}

-- digits is much faster than tostring, and has no exponent form.
local function digits(n) return string.format('%d', n) end

-- fetch returns fields[from..to] of the book as Redis has them, without this call's writes.
local function fetch(fields, from, to)
  if from > to then return {} end
  local values = call('HMGET', BOOK, unpack(fields, from, math.min(to, from + MOST_ARGUMENTS - 1)))
  for i = from + MOST_ARGUMENTS, to do values[#values + 1] = call('HGET', BOOK, fields[i]) end
  return values
end

-- get returns a field of the book, or false.
local function get(field)
  local value = cache[field]
  if value == nil then
    value = call('HGET', BOOK, field)
    cache[field] = value
  end
  return value
end

local function get_json(field)
  return cjson.decode(get(field) or '{}')
end

local function put(field, value)
  cache[field] = value
  writes[written + 1], writes[written + 2] = field, value
  written = written + 2
end

-- defer queues a command to run after the book's fields are written.
local function defer(...)
  deferred[#deferred + 1] = { ... }
end

local function set(name, value)
  if head[name] ~= value then
    head[name], head_changed = value, true
  end
end
