-- Stores a value unless a later version stands. A value starts with its version, a double.
local new, old = ARGV[1], redis.call('GETRANGE', KEYS[1], 0, 7)
if old == '' or struct.unpack('<d', old) <= struct.unpack('<d', new) then
  redis.call('SET', KEYS[1], new, 'EX', ARGV[2])
end
