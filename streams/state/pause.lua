-- Closes shards to the workers, until `resume` is run with the same token. One with no header is emptied.
for _, key in ipairs(KEYS) do
  local header = redis.pcall('HGET', key, '#')
  if type(header) == 'string' then
    call('HSET', key, '#', string.sub(header, 1, -9) .. NO_WRITER, '#paused', ARGV[2])
  else
    call('UNLINK', key)
    call('HSET', key, '#paused', ARGV[2])
  end
end
