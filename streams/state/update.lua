-- Appends each fact whose identity is new to its user's profile, and returns the profiles.
local prefix, format, writer, profile_seconds, seen_seconds = ARGV[1], ARGV[2], ARGV[3], ARGV[4], ARGV[5]
local fact_size, users, symbols = tonumber(ARGV[6]), ARGV[7], ARGV[8]
local state = prefix .. 'state'
local clock = redis.call('TIME')
local now = clock[1]

-- Written here because Redis may have been wiped since the worker started.
local known = redis.call('HMGET', state, 'format', 'seq')
if not known[1] then
  redis.call('HSET', state, 'format', format, 'since', now)
elseif known[1] ~= format then
  return false
end

-- Microseconds, so that it goes on rising after a wipe.
local seq = math.max(now * 1000000 + clock[2], (tonumber(known[2]) or 0) + 1)
redis.call('HSET', state, 'seq', string.format('%.0f', seq))

local contested = 0
for i = 9, #ARGV do
  local last = redis.call('HGET', state, ARGV[i])
  if last ~= writer then
    redis.call('HSET', state, ARGV[i], writer)
    if last then contested = 1 end
  end
end

local at = 1
while at <= #symbols do
  local key, symbol
  key, symbol, at = struct.unpack('<c8Hc0', symbols, at)
  redis.call('HSETNX', prefix .. 'symbols', key, symbol)
end

local profiles, added = {}, {}
at = 1
while at <= #users do
  local user, count
  user, count, at = struct.unpack('<I4c0I4', users, at)
  local profile_key, seen_key = prefix .. 'profile:' .. user, prefix .. 'seen:' .. user
  local parts = {redis.call('GET', profile_key) or ''}
  for _ = 1, count do
    local identity, facts
    identity, facts, at = struct.unpack('<c8I4c0', users, at)
    if redis.call('ZADD', seen_key, 'NX', now, identity) == 1 then parts[#parts + 1] = facts end
  end
  local profile = parts[1]
  if #parts > 1 then
    -- Not APPEND, which doubles the allocation.
    profile = table.concat(parts)
    redis.call('SET', profile_key, profile, 'EX', profile_seconds)
    redis.call('EXPIRE', seen_key, seen_seconds)
  end
  profiles[#profiles + 1], added[#added + 1] = profile, (#profile - #parts[1]) / fact_size
end
return {seq, contested, profiles, added}
