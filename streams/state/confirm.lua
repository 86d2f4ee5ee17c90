-- Notes that the brokers have each user's alert for an article. See claim.lua for the layout.
local article, size = ARGV[1], struct.size('<c8c8i3B')

for _, key in ipairs(KEYS) do
  local past = redis.call('GET', key) or ''
  for at = 1, #past, size do
    local _, their_article = struct.unpack('<c8c8', past, at)
    if their_article == article then
      redis.call('SET', key, string.sub(past, 1, at + size - 2) .. '\1' .. string.sub(past, at + size), 'KEEPTTL')
    end
  end
end
