-- The value of each key, or '' for one that is missing.
local values = {}
for i, key in ipairs(KEYS) do values[i] = redis.call('GET', key) or '' end
return values
