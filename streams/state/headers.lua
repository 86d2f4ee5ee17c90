-- Returns each shard's epoch, seq, pause and two checkpoints, as doubles. ARGV[1] names the checkpoints.
local rows = {}

local function offset(value) return value and struct.unpack('<d', value) or -1 end

for i, key in ipairs(KEYS) do
  local first, second = struct.unpack('<c8c8', ARGV[1], 16 * i - 15)
  local values = redis.pcall('HMGET', key, '#', '#paused', first, second)  -- Another type of key counts as none.
  local epoch, seq = 0, 0
  if values[1] then epoch, seq = struct.unpack(HEADER, values[1]) else values[3], values[4] = nil, nil end
  rows[i] = struct.pack('<ddddd', epoch, seq, values[2] and 1 or 0, offset(values[3]), offset(values[4]))
end
return table.concat(rows)
