-- Goes before every script. layout.py describes a shard's hash.
local HEADER, NO_WRITER = '<ddc8', string.rep('\0', 8)

-- Runs a command on any number of fields. Lua cannot unpack more than 8,000 at once.
local function on_fields(command, key, fields)
  if #fields == 0 then return {} end
  if #fields <= 4000 then return redis.call(command, key, unpack(fields)) end
  local values = {}
  for first = 1, #fields, 4000 do
    local reply = redis.call(command, key, unpack(fields, first, math.min(first + 3999, #fields)))
    for i = 1, type(reply) == 'table' and #reply or 0 do values[first + i - 1] = reply[i] end
  end
  return values
end

-- Calls visit(key, shard) on each shard in KEYS, whose parts are in ARGV[1]: see `Checkpoints.pack`.
-- shard.values has the header, the pause and the checkpoint, and then each user's field of each prefix.
-- Stops and returns false at a shard that is missing, paused, repaired since or behind what the caller knows.
local function each_shard(prefixes, visit)
  local parts, at, shard = ARGV[1], 1, {users = {}, payloads = {}}
  local users, payloads = shard.users, shard.payloads
  for _, key in ipairs(KEYS) do
    local least
    shard.epoch, shard.source, least, shard.offset, shard.count, at = struct.unpack('<dc8ddI4', parts, at)
    local fields = {'#', '#paused', shard.source}
    for i = 1, shard.count do
      users[i], payloads[i], at = struct.unpack('<I4c0I4c0', parts, at)
      for j = 1, #prefixes do fields[#fields + 1] = prefixes[j] .. users[i] end
    end
    local values, epoch = on_fields('HMGET', key, fields), nil
    if not values[1] or values[2] then return false end
    epoch, shard.seq, shard.writer = struct.unpack(HEADER, values[1])
    shard.checkpoint = values[3] and struct.unpack('<d', values[3]) or 0
    if epoch ~= shard.epoch or shard.checkpoint < least then return false end
    shard.fields, shard.values = fields, values
    visit(key, shard)
  end
  return true
end

