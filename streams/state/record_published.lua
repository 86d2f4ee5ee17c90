-- Records the feeds that were just published, unless another worker has written to these partitions since.
local prefix, writer, feeds = ARGV[1], ARGV[2], ARGV[3]

for i = 4, #ARGV do
  local last = redis.call('HGET', prefix .. 'state', ARGV[i])
  if last and last ~= writer then return 0 end
end

local at = 1
while at <= #feeds do
  local shard, user, feed
  shard, user, feed, at = struct.unpack('<c4I4c0I4c0', feeds, at)
  if feed == '' then
    redis.call('HDEL', prefix .. 'feeds:' .. shard, user)
  else
    redis.call('HSET', prefix .. 'feeds:' .. shard, user, feed)
  end
end
return 1
