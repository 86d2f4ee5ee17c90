-- Stores each value unless a later version stands. A value starts with its version, a double.
for i, key in ipairs(KEYS) do
  local new, old = ARGV[i + 1], redis.call('GETRANGE', key, 0, 7)
  if old == '' or struct.unpack('<d', old) <= struct.unpack('<d', new) then
    redis.call('SET', key, new, 'EX', ARGV[1])
  end
end
