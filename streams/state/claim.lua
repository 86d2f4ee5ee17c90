-- Decides, for each user, whether an alert may be sent: 1 yes, 0 they have had the story, 2 over the cap.
-- A user's value is a run of (story, article, day, confirmed). Until confirmed, an alert is granted again.
local story, article, day = ARGV[1], ARGV[2], tonumber(ARGV[3])
local cap, days = tonumber(ARGV[4]), tonumber(ARGV[5])
local entry = struct.pack('<c8c8i3B', story, article, day, 0)

local function claim(key)
  local past, today, start = redis.call('GET', key) or '', 0, 1
  for at = 1, #past, #entry do
    local their_story, their_article, their_day, confirmed = struct.unpack('<c8c8i3B', past, at)
    if their_article == article then return 1 - confirmed end
    if their_story == story then return 0 end
    if their_day == day then today = today + 1 end
    if their_day <= day - days then start = at + #entry end
  end
  if today >= cap then return 2 end
  redis.call('SET', key, string.sub(past, start) .. entry, 'EX', days * 86400)
  return 1
end

local verdicts = {}
for i, key in ipairs(KEYS) do verdicts[i] = claim(key) end
return verdicts
