#include "actors/scheduler/node_pace.hpp"

namespace dovetail {
namespace {

/// Serving any block costs a node about as much as sending this many bytes.
constexpr std::int64_t block_overhead = 4'000;
constexpr duration memory_span = 500ms;

}  // namespace

void node_pace::count_claim(lane from, std::int64_t size, std::int64_t sign) {
  depths_[static_cast<std::size_t>(from)] += sign;
  sized_bytes_ += sign * size;
  if (size == 0) unsized_[static_cast<std::size_t>(from)] += sign;
}

void node_pace::sent(const download& request) {
  count_claim(request.from, request.size, +1);
  pending_.push_back(request);
}

std::optional<node_pace::download> node_pace::take(const hash256& hash) {
  const auto at = std::ranges::find(pending_, hash, &download::hash);
  if (at == pending_.end()) return std::nullopt;
  const download request = *at;
  pending_.erase(at);
  count_claim(request.from, request.size, -1);
  return request;
}

bool node_pace::arrived(const hash256& hash, std::int64_t size, instant now) {
  const auto request = take(hash);
  if (!request) return false;
  while (recent_time_ > memory_span && recent_work_ > 1) {
    recent_time_ /= 2;
    recent_work_ /= 2;
    recent_bytes_ /= 2;
  }
  const instant began = std::max(last_arrival_, request->sent + latency_);
  recent_time_ += std::max<duration>(now - began, 1us);
  recent_work_ += size + block_overhead;
  recent_bytes_ += size;
  sizes_.add(request->from, size);
  ++delivered_;
  last_arrival_ = last_sign_of_life_ = now;
  return true;
}

bool node_pace::withheld(const hash256& hash, instant now) {
  last_sign_of_life_ = now;
  return take(hash).has_value();
}

duration node_pace::waited(instant now) const {
  if (pending_.empty()) return {};
  return now - std::max(pending_.front().sent, last_sign_of_life_);
}

duration node_pace::time_for(std::int64_t work) const {
  if (!measured()) return {};
  const double share = static_cast<double>(work) / static_cast<double>(recent_work_);
  return duration{static_cast<std::int64_t>(share * static_cast<double>(recent_time_.count()))};
}

std::int64_t node_pace::bytes_per_second() const {
  return measured() ? recent_bytes_ * 1'000'000 / std::max<std::int64_t>(recent_time_.count(), 1)
                    : 0;
}

duration node_pace::block_time(lane from) const {
  return time_for(sizes_.average(from) + block_overhead);
}

duration node_pace::backlog() const {
  std::int64_t work = sized_bytes_ + depth() * block_overhead;
  for (const lane from : {lane::tip, lane::heads, lane::tails}) {
    work += unsized_[static_cast<std::size_t>(from)] * sizes_.average(from);
  }
  return time_for(work);
}

duration node_pace::finish_time(lane from, instant now) const {
  return latency_ + backlog() + block_time(from) + waited(now);
}

bool node_pace::has_room_under(duration target) const {
  if (depth() == 0) return true;
  // The pipeline at most doubles in a round trip, however fast the first blocks were.
  if (!measured() || depth() > delivered_) return false;
  return backlog() < latency_ + target;
}

}  // namespace dovetail
