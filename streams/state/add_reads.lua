-- Adds an entry to a stream, and drops the oldest while it is over a size in bytes.
local stream, total, reads, limit = KEYS[1], KEYS[2], ARGV[1], tonumber(ARGV[2])
local overhead = 32

redis.call('XADD', stream, '*', 'reads', reads)
local size = redis.call('INCRBY', total, #reads + overhead)
while size > limit do
  local oldest = redis.call('XRANGE', stream, '-', '+', 'COUNT', 1)[1]
  if not oldest then return redis.call('DEL', total) end
  redis.call('XDEL', stream, oldest[1])
  size = redis.call('INCRBY', total, -#oldest[2][2] - overhead)
end
