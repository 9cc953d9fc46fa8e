-- Lists rounds, up to a bounded number of goods in all.
--
-- ARGV[2]  the first round
-- ARGV[3]  the most rounds
-- result   a JSON array; the verdict's round says whether more follow

local MOST_GOODS = 1000

local first, rounds, goods = tonumber(ARGV[2]), {}, 0
for number = first, math.min(head.round, first + tonumber(ARGV[3]) - 1) do
  local round = figures(number, number == head.round)
  rounds[#rounds + 1], goods = round, goods + #(round.goods or {})
  if goods >= MOST_GOODS then break end
end
return 'ok', rounds[1] and cjson.encode(rounds) or '[]'
