-- Records the feeds that were just published. Returns 0 if the caller was not a shard's last writer.
local writer, uncontested = ARGV[2], 1

return each_shard({}, function(key, shard)
  if shard.writer ~= writer then
    uncontested = 0
    return
  end
  local writes = {}
  for i = 1, shard.count do
    if shard.payloads[i] == '' then
      redis.call('HDEL', key, 'f' .. shard.users[i])
    else
      local last = #writes
      writes[last + 1], writes[last + 2] = 'f' .. shard.users[i], shard.payloads[i]
    end
  end
  on_fields('HSET', key, writes)
end) and uncontested
