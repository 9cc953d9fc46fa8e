-- Lists the buyers kept by keepRefused, oldest first.
--
-- ARGV[2…3]  the first and last rank, from 1
-- result     for each, the buyer and the time

local found, answers = call('ZRANGE', REFUSED, ARGV[2], ARGV[3], 'WITHSCORES'), {}
for i = 1, #found, 2 do
  answers[#answers + 1] = pack('>Bc0I8', #found[i], found[i], tonumber(found[i + 1]))
end
return 'ok', table.concat(answers)
