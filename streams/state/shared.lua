-- Goes before every script. layout.py describes a shard's hash. Making tables and strings is most of what a
-- script costs, so lists are reused, and go with their length.
local call, read, pack = redis.call, struct.unpack, struct.pack
local HEADER, NO_WRITER, BUCKETED = '<ddc8', string.rep('\0', 8), string.rep('\255', 8)

-- Runs a command on any number of fields. Lua cannot unpack more than 8,000 at once.
local function on_fields(command, key, fields, count)
  if count <= 4000 then return count > 0 and call(command, key, unpack(fields, 1, count)) end
  local values = {}
  for first = 1, count, 4000 do
    local reply = call(command, key, unpack(fields, first, math.min(first + 3999, count)))
    for i = 1, type(reply) == 'table' and #reply or 0 do values[first + i - 1] = reply[i] end
  end
  return values
end

-- Whether a shard's header, pause and checkpoint, which are the first three values, are what the caller knows.
local function is_sound(values, epoch, least)
  return values[1] and not values[2] and read('<d', values[1]) == epoch
    and (values[3] and read('<d', values[3]) or 0) >= least
end

local function bucket_field(number, user) return pack('<c1H', 'j', number % 1024) .. user end

local function drop_buckets(key, user)
  local fields = {}
  for number = 1, 1024 do fields[number] = bucket_field(number, user) end
  on_fields('HDEL', key, fields, 1024)
end

