-- Replaces the start of one field of each user, if it is still what the caller read. What was appended stays.
-- KEYS: each user's shard and alerts. Returns 0 for a user whose shard is missing or paused.
local prefix, done = ARGV[1], {}

for i = 1, #KEYS / 2 do
  local key, user, old, new, erased = KEYS[2 * i - 1], struct.unpack('<I4c0I4c0I4c0B', ARGV[i + 1])
  local header, paused, stored = unpack(redis.call('HMGET', key, '#', '#paused', prefix .. user))
  done[i] = header and not paused and 1 or 0
  if done[i] == 1 and stored and string.sub(stored, 1, #old) == old then
    local value = new .. string.sub(stored, #old + 1)
    if prefix == 'p' and value == '' or prefix == 'i' and not string.find(value, BUCKETED, 1, true) then
      if string.find(call('HGET', key, 'i' .. user) or '', BUCKETED, 1, true) then drop_buckets(key, user) end
    end
    if value ~= '' then
      redis.call('HSET', key, prefix .. user, value)
    elseif prefix == 'p' then
      redis.call('HDEL', key, 'p' .. user, 'i' .. user, 'o' .. user)
    else
      redis.call('HDEL', key, prefix .. user)
    end
    if erased == 1 then redis.call('DEL', KEYS[2 * i]) end
  end
end
return done
