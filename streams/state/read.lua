-- Returns one field of each user: the one that starts with ARGV[2].
local found = {}

return each_shard({ARGV[2]}, function(_, shard)
  for i = 1, shard.count do found[#found + 1] = shard.values[3 + i] or '' end
end) and found
