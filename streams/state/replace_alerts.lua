-- Replaces each user's alert history if it is still what the caller read, and says whether it did.
-- KEYS: each user's history and profile. ARGV: seconds to keep, then each user's SHA-1 of the old and the new.
local replaced = {}
for i = 1, #KEYS / 2 do
  local history, profile, change = KEYS[2 * i - 1], KEYS[2 * i], ARGV[i + 1]
  local stored, new = redis.call('GET', history) or '', string.sub(change, 41)
  -- Without the profile, the user was erased meanwhile, and nothing of theirs may be written.
  if redis.sha1hex(stored) == string.sub(change, 1, 40) and redis.call('EXISTS', profile) == 1 then
    redis.call('SET', history, new, 'EX', ARGV[1])
    stored = new
  end
  replaced[i] = stored == new and 1 or 0
end
return replaced
