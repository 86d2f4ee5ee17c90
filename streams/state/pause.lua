-- Closes shards to the workers, until `resume` is run with the same token. One with no header is emptied.
for _, key in ipairs(KEYS) do
  if redis.pcall('HEXISTS', key, '#') ~= 1 then redis.call('UNLINK', key) end
  redis.call('HSET', key, '#paused', ARGV[2])
end
