-- Writes one batch of results, with their class sets and their changes, as one atomic step.
-- KEYS: the hash of epochs and marks; the stream of changes that Kafka has not confirmed.
-- ARGV: a publisher.Call in MessagePack.
local state, outbox = KEYS[1], KEYS[2]
local call = cmsgpack.unpack(ARGV[1])

for shard, epoch in pairs(call.epochs) do
  if (tonumber(redis.call('HGET', state, shard .. ':epoch')) or 0) > epoch then
    return {'ousted'}
  end
end
if call.expected then
  for shard in pairs(call.epochs) do
    if redis.call('HGET', state, shard .. ':mark') ~= call.expected then
      return {'diverged'}
    end
  end
end
for shard, epoch in pairs(call.epochs) do
  redis.call('HSET', state, shard .. ':epoch', epoch, shard .. ':mark', call.mark)
end
for _, entry in ipairs(call.confirmed) do
  redis.call('XDEL', outbox, entry)
end

-- What was there before comes from Redis itself, so the sets stay right after any crash.
local function previous(json)
  if not json then return cjson.null, nil end
  local result = cjson.decode(json)
  return result.label, result.source
end

local changes, relabelled = {}, 0
for _, part in ipairs(call.parts) do
  local collection, documents, members = part.collection, part.documents, part.members
  for _, id in ipairs(part.deleted) do
    local old = redis.call('GETDEL', documents .. id)
    local label = previous(old)
    if label ~= cjson.null then redis.call('ZREM', members .. label, id) end
    if old or call.announce_all then changes[#changes + 1] = {collection, id, ''} end
  end
  for i, id in ipairs(part.ids) do
    local json, label = part.results[i], part.labels[i] or cjson.null
    local old_label, old_source = previous(redis.call('SET', documents .. id, json, 'GET'))
    if old_source and old_label ~= label then relabelled = relabelled + 1 end
    if old_label ~= label and old_label ~= cjson.null then
      redis.call('ZREM', members .. old_label, id)
    end
    if label ~= cjson.null then redis.call('ZADD', members .. label, part.timestamps[i], id) end
    if old_label ~= label or old_source ~= part.sources[i] or call.announce_all then
      local change = json:sub(1, -2) .. ',"previous_label":' .. cjson.encode(old_label) .. '}'
      changes[#changes + 1] = {collection, id, change}
    end
  end
end

if #changes == 0 then return {'ok'} end
local packed = cmsgpack.pack(changes)
return {'ok', redis.call('XADD', outbox, '*', 'changes', packed), packed, relabelled}
