-- Records the feeds that were just published, in shards of which the caller is still the last writer.
-- Returns 0 if there were others.
local parts, writer, at, recorded, writes = ARGV[1], ARGV[2], 1, 1, {}

for _, key in ipairs(KEYS) do
  local header, written, count, field, feed = call('HGET', key, '#'), 0
  local is_ours = header and string.sub(header, -8) == writer
  count, at = read('<I4', parts, at)
  for _ = 1, count do
    field, feed, at = read('<I4c0I4c0', parts, at)
    if feed ~= '' then
      writes[written + 1], writes[written + 2], written = field, feed, written + 2
    elseif is_ours then
      call('HDEL', key, field)
    end
  end
  if is_ours then on_fields('HSET', key, writes, written) else recorded = 0 end
end
return recorded
