-- Replaces the start of each profile, if it is still what the caller read, and trims the user's identities.
local prefix, seen_seconds, seen_events = ARGV[1], tonumber(ARGV[2]), tonumber(ARGV[3])
local expired = redis.call('TIME')[1] - seen_seconds

for i = 4, #ARGV, 4 do
  local user, old, new, erased_at = ARGV[i], ARGV[i + 1], ARGV[i + 2], tonumber(ARGV[i + 3])
  local profile_key, seen_key = prefix .. 'profile:' .. user, prefix .. 'seen:' .. user
  local profile = redis.call('GET', profile_key) or ''
  if string.sub(profile, 1, #old) == old then
    profile = new .. string.sub(profile, #old + 1)
    if profile == '' then
      redis.call('UNLINK', profile_key, seen_key)
    else
      redis.call('SET', profile_key, profile, 'KEEPTTL')
      redis.call('ZREMRANGEBYSCORE', seen_key, '-inf', '(' .. math.floor(math.max(expired, erased_at or 0)))
      redis.call('ZREMRANGEBYRANK', seen_key, 0, -seen_events - 1)
    end
    if erased_at then redis.call('DEL', prefix .. 'alerted:' .. user) end
  end
end
