-- Appends each event whose identity is new to its user's profile, moves each shard's checkpoint in the same
-- command, and returns the profiles, or false at a shard that is not sound. ARGV[1] is made by `Checkpoints.pack`.
local parts, writer, seen_seconds, seen_events = ARGV[1], ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5])
local find, sub, clock = string.find, string.sub, call('TIME')
local oldest, arrival = clock[1] - seen_seconds, pack('<I4', clock[1])
-- Microseconds, so that it goes on rising after a wipe.
local seq = math.max(clock[1] * 1000000 + clock[2], tonumber(ARGV[3])) + 1
local contested, counted, total, profiles, added = 0, 0, 0, {}, {}
local fields, users, starts, ends, writes, written = {'#', '#paused'}, {}, {}, {}, {'#'}, 0

local function write(field, value)
  writes[written + 1], writes[written + 2], written = field, value, written + 2
end

local function recent(identities, most)
  local first = #identities > 12 * most and #identities - 12 * most + 1 or 1
  while first < #identities and read('<I4', identities, first + 8) < oldest do first = first + 12 end
  return first == 1 and identities or sub(identities, first)
end

-- A long list is slow to search and to copy, so a very active user's is spread over buckets.
local function move_to_buckets(key, user, identities)
  local buckets = {}
  for at = 1, #identities, 12 do
    if sub(identities, at, at + 7) ~= BUCKETED then
      local field = bucket_field(read('<H', identities, at), user)
      buckets[field] = (buckets[field] or call('HGET', key, field) or '') .. sub(identities, at, at + 11)
    end
  end
  -- With room for the buckets that get more than their share.
  for field, bucket in pairs(buckets) do write(field, recent(bucket, math.ceil(seen_events / 700) + 16)) end
  return BUCKETED .. arrival
end

local function append(key, row, profile, identities)
  local at, new_facts, new_identities = starts[row], '', ''
  local is_bucketed = at < ends[row] and find(identities, BUCKETED, 1, true)
  while at < ends[row] do
    local identity, facts, size
    identity, facts, size, at = read('<c8I4c0I4', parts, at)
    local bucket = is_bucketed and call('HGET', key, bucket_field(read('<H', identity), users[row]))
    local place = at
    at = at + size
    if not (find(identities, identity, 1, true) or bucket and find(bucket, identity, 1, true)
        or new_identities ~= '' and find(new_identities, identity, 1, true)) then
      new_facts, new_identities, counted = new_facts .. facts, new_identities .. identity .. arrival, counted + 1
      while place < at do
        local field, symbol
        field, symbol, place = read('<c9I4c0', parts, place)
        write(field, symbol)
      end
    end
  end
  if new_facts ~= '' then
    profile, identities = profile .. new_facts, recent(identities .. new_identities, seen_events)
    if is_bucketed and not find(identities, BUCKETED, 1, true) then drop_buckets(key, users[row]) end
    write(fields[2 + 2 * row], profile)
    write(fields[3 + 2 * row], #identities > 12 * 1024 and move_to_buckets(key, users[row], identities) or identities)
  end
  total = total + 1
  profiles[total], added[total] = profile, #new_facts
end

local at = 1
for _, key in ipairs(KEYS) do
  local epoch, least, offset, count, size
  epoch, fields[3], least, offset, count, at = read('<dc8ddI4', parts, at)
  for row = 1, count do
    users[row], size, at = read('<I4c0I4', parts, at)
    fields[2 + 2 * row], fields[3 + 2 * row] = 'p' .. users[row], 'i' .. users[row]
    starts[row], ends[row], at = at, at + size, at + size
  end
  local values = on_fields('HMGET', key, fields, 3 + 2 * count)
  if not is_sound(values, epoch, least) then return false end

  local _, last_seq, last_writer = read(HEADER, values[1])
  if last_seq >= seq then seq = last_seq + 1 end
  if writer ~= '' and last_writer ~= writer and last_writer ~= NO_WRITER then contested = 1 end
  writes[2], written = pack(HEADER, epoch, seq, writer ~= '' and writer or last_writer), 2
  if offset > (values[3] and read('<d', values[3]) or 0) then write(fields[3], pack('<d', offset)) end
  for row = 1, count do append(key, row, values[2 + 2 * row] or '', values[3 + 2 * row] or '') end
  on_fields('HSET', key, writes, written)
end
return {seq, contested, counted, profiles, added}
