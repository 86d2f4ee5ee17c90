-- Returns the field of each user that starts with ARGV[2], or false at a shard that is not sound.
-- ARGV[1] is made by `Checkpoints.pack`.
local parts, prefix, at = ARGV[1], ARGV[2], 1
local fields, found, total = {'#', '#paused'}, {}, 0

for _, key in ipairs(KEYS) do
  local epoch, least, count, user
  epoch, fields[3], least, count, at = read('<dc8dxxxxxxxxI4', parts, at)
  for i = 1, count do
    user, at = read('<I4c0xxxx', parts, at)
    fields[3 + i] = prefix .. user
  end
  local values = on_fields('HMGET', key, fields, 3 + count)
  if not is_sound(values, epoch, least) then return false end
  for i = 1, count do found[total + i] = values[3 + i] or '' end
  total = total + count
end
return found
