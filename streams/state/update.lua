-- Appends each event whose identity is new to its user's profile, moves each shard's checkpoint in the same
-- command, and returns the profiles.
local writer, seen_seconds, seen_events = ARGV[2], tonumber(ARGV[4]), tonumber(ARGV[5])
local clock = redis.call('TIME')
local now, arrival = tonumber(clock[1]), struct.pack('<I4', clock[1])
-- Microseconds, so that it goes on rising after a wipe.
local seq = math.max(now * 1000000 + clock[2], tonumber(ARGV[3]))
local contested, counted, profiles, added = 0, 0, {}, {}

local function recent(identities)
  local first = 1 + math.max(0, #identities - 12 * seen_events)
  while first < #identities and struct.unpack('<I4', identities, first + 8) < now - seen_seconds do
    first = first + 12
  end
  return first == 1 and identities or string.sub(identities, first)
end

local function update(key, shard)
  if shard.seq > seq then seq = shard.seq + 1 end
  if writer ~= '' and shard.writer ~= writer and shard.writer ~= NO_WRITER then contested = 1 end
  local writes = {'#', struct.pack(HEADER, shard.epoch, seq + 1, writer ~= '' and writer or shard.writer)}
  if shard.offset > shard.checkpoint then writes[3], writes[4] = shard.source, struct.pack('<d', shard.offset) end

  for i = 1, shard.count do
    local events, at, new_facts, new_identities = shard.payloads[i], 1, '', ''
    local profile, identities = shard.values[2 + 2 * i] or '', shard.values[3 + 2 * i] or ''
    while at <= #events do
      local identity, facts, symbols
      identity, facts, symbols, at = struct.unpack('<c8I4c0I4c0', events, at)
      if not (string.find(identities, identity, 1, true) or string.find(new_identities, identity, 1, true)) then
        new_facts, new_identities, counted = new_facts .. facts, new_identities .. identity .. arrival, counted + 1
        local place = 1
        while place <= #symbols do
          local last = #writes
          writes[last + 1], writes[last + 2], place = struct.unpack('<c9I4c0', symbols, place)
        end
      end
    end
    if new_facts ~= '' then
      local last = #writes
      profile = profile .. new_facts
      writes[last + 1], writes[last + 2] = shard.fields[2 + 2 * i], profile
      writes[last + 3], writes[last + 4] = shard.fields[3 + 2 * i], recent(identities .. new_identities)
    end
    profiles[#profiles + 1], added[#added + 1] = profile, #new_facts
  end
  on_fields('HSET', key, writes)
end

return each_shard({'p', 'i'}, update) and {seq + 1, contested, counted, profiles, added}
