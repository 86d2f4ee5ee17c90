-- Replaces each user's alert history if it is still what the caller read, and says whether it did.
-- KEYS: each user's history and shard. ARGV: seconds to keep, then for each user the SHA-1 of the old history,
-- the field of their profile and the new history.
local replaced = {}
for i = 1, #KEYS / 2 do
  local history, shard, old, profile, new = KEYS[2 * i - 1], KEYS[2 * i], struct.unpack('<c40I4c0I4c0', ARGV[i + 1])
  local stored = redis.call('GET', history) or ''
  -- Without the profile, the user was erased meanwhile, and nothing of theirs may be written.
  if redis.sha1hex(stored) == old and redis.call('HEXISTS', shard, profile) == 1 then
    redis.call('SET', history, new, 'EX', ARGV[1])
    stored = new
  end
  replaced[i] = stored == new and 1 or 0
end
return replaced
