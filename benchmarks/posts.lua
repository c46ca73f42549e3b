-- For wrk. Every post has its own text and its own visitor, so none is a duplicate and none meets the rate limit.
local words = {}
for word in ([[hello could you please send me a quote for the new kitchen we would like to visit on friday with four
people is there parking near your office my order has not arrived yet thanks for the quick reply do you also deliver
abroad and how long does that take our team needs an invoice before next week]]):gmatch("%a+") do
  words[#words + 1] = word
end

local threads = {}

function setup(thread)
  threads[#threads + 1] = thread
end

function init(arguments)
  math.randomseed(tonumber(arguments[1]))
  stored, refused = 0, 0
end

function request()
  local message = {}
  for position = 1, math.random(10, 70) do
    message[position] = words[math.random(#words)]
  end
  local headers = {
    ["Content-Type"] = "application/x-www-form-urlencoded",
    ["Accept"] = "application/json",
    ["Origin"] = "https://example.com",
    ["User-Agent"] = "Mozilla/5.0",
    ["X-Forwarded-For"] = ("10.%d.%d.%d"):format(math.random(255), math.random(255), math.random(254)),
  }
  local body = "name=Ana+Kim&email=ana%d%%40example.com&message=%s"
  return wrk.format("POST", nil, headers, body:format(math.random(1000000), table.concat(message, "+")))
end

function response(status)
  if status < 300 then stored = stored + 1 else refused = refused + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = threads[1]:get("refused") + errors.connect + errors.read + errors.write + errors.timeout
  print(threads[1]:get("stored"), failed, summary.duration / 1e6, latency:percentile(99) / 1e3)
end
