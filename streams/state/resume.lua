-- Writes fields of paused shards, deleting those given no value, and opens the shards again.
-- Returns 0 if a shard has lost the caller's token: to another repair, or because Redis lost data again.
local parts, token, at, whole = ARGV[1], ARGV[2], 1, 1

for _, key in ipairs(KEYS) do
  local writes, deletions, count = {}, {'#paused'}, nil
  count, at = struct.unpack('<I4', parts, at)
  for _ = 1, count do
    local field, value
    field, value, at = struct.unpack('<I4c0I4c0', parts, at)
    if value == '' then
      deletions[#deletions + 1] = field
    else
      local last = #writes
      writes[last + 1], writes[last + 2] = field, value
    end
  end
  if redis.call('HGET', key, '#paused') == token then
    on_fields('HSET', key, writes, #writes)
    on_fields('HDEL', key, deletions, #deletions)
  else
    whole = 0
  end
end
return whole
