#include "actors/monitor/sync_pace.hpp"

#include <cmath>

namespace dovetail {

void sync_pace::note(const height_set& saved, std::vector<size_sample> sizes, instant now) {
  // Shorter spans hold too few commits for their rate to mean much.
  constexpr duration span_min = 250ms;
  if (!sizes.empty()) sizes_ = std::move(sizes);
  const height_set added = without(saved, saved_.value_or(saved));
  saved_ = saved;
  if (added.empty()) return;

  if (readings_.size() > 1 && !recent(now)) readings_.clear();
  const reading before = readings_.empty() ? reading{} : readings_.back();
  readings_.push_back(
      {now, before.blocks + static_cast<double>(added.count()), before.bytes + bytes_in(added)});
  while (readings_.size() > 2 && readings_[1].time + window < now) readings_.pop_front();
  if (const auto span = recent(now); span && span->time >= span_min)
    best_bytes_per_second_ = std::max(best_bytes_per_second_, span->bytes / in_seconds(span->time));
}

std::optional<sync_pace::reading> sync_pace::recent(instant now) const {
  constexpr int usual_waits = 4;
  if (readings_.size() < 2) return std::nullopt;
  const reading& first = readings_.front();
  const reading& last = readings_.back();
  const duration span = last.time - first.time;
  const duration wait_max = std::max(wait_min, usual_waits * span / (std::ssize(readings_) - 1));
  if (span <= 0s || now - last.time > wait_max) return std::nullopt;
  return reading{span, last.blocks - first.blocks, last.bytes - first.bytes};
}

double sync_pace::size_at(double height) const {
  constexpr double steepest = 4;
  if (sizes_.empty()) return 1;
  const auto above = std::ranges::lower_bound(sizes_, height, {}, &size_sample::height);
  if (above == sizes_.end()) return static_cast<double>(sizes_.back().bytes);
  const auto top = static_cast<double>(above->bytes);
  if (above == sizes_.begin()) return top * (height + 1) / (above->height + 1);

  const size_sample& lowest = sizes_.front();
  const size_sample& below = *(above - 1);
  const auto part_of_way = [&](double at) {
    return (at - lowest.height) / (above->height - lowest.height);
  };
  const double reached = part_of_way(below.height);
  double power = 1;
  if (reached > 0 && above->bytes > std::max(below.bytes, lowest.bytes)) {
    const double grown =
        static_cast<double>(std::max<std::int64_t>(below.bytes - lowest.bytes, 1)) /
        static_cast<double>(above->bytes - lowest.bytes);
    power = std::clamp(std::log(grown) / std::log(reached), 1.0, steepest);
  }
  const double start = std::pow(reached, power);
  return std::lerp(static_cast<double>(below.bytes), top,
                   (std::pow(part_of_way(height), power) - start) / (1 - start));
}

double sync_pace::bytes_in(const height_set& heights) const {
  constexpr std::int64_t points_max = 32;
  double total = 0;
  for (const height_range range : heights.ranges()) {
    const std::int64_t points = std::min(range.size(), points_max);
    const double each = static_cast<double>(range.size()) / static_cast<double>(points);
    for (std::int64_t at = 0; at < points; ++at)
      total += each * size_at(range.first + (static_cast<double>(at) + 0.5) * each - 0.5);
  }
  return total;
}

double sync_pace::blocks_per_second(instant now) const {
  const auto span = recent(now);
  return span ? span->blocks / in_seconds(span->time) : 0;
}

std::optional<std::int64_t> sync_pace::seconds_left(const height_set& to_come, instant now) const {
  constexpr double much_larger = 4;
  const auto span = recent(now);
  if (!span || to_come.empty()) return std::nullopt;
  const double left = bytes_in(to_come);
  double rate = span->bytes / in_seconds(span->time);
  if (left / static_cast<double>(to_come.count()) > much_larger * span->bytes / span->blocks) {
    const double blocks_alone = static_cast<double>(to_come.count()) / blocks_per_second(now);
    rate = std::max(rate, best_bytes_per_second_);
    return std::llround(std::max(left / rate, blocks_alone));
  }
  return std::llround(left / rate);
}

}  // namespace dovetail
