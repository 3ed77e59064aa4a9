#include "actors/serve/allowances.hpp"

namespace dovetail::serve {

bool quota::has_room(address_id address, std::size_t more) const {
  const auto found = held_.find(address);
  const std::size_t own = found == held_.end() ? 0 : found->second;
  return (address == 0 || own + more <= each_) && leaves_enough(own, more, used_, total_);
}

void quota::count(address_id address, std::ptrdiff_t change) {
  used_ += change;
  if (address != 0 && (held_[address] += change) == 0) held_.erase(address);
}

// Actors read the clock at slightly different moments, so time can seem to go back.
double allowances::token_bucket::spend(double points, instant now) {
  const std::chrono::duration<double> passed = std::max(now, as_of) - as_of;
  as_of = std::max(now, as_of);
  return left = std::min(points_burst, left + passed.count() * points_per_second) - points;
}

double allowances::spend(address_id address, double points, instant now) {
  if (address == 0) return points_burst;
  const std::scoped_lock lock{mutex_};
  // An address is remembered until it has earned back what it spent, so reconnecting gains nothing.
  if (now >= next_tidying_) {
    next_tidying_ = now + std::chrono::seconds{10};
    for (auto each = buckets_.begin(); each != buckets_.end();)
      each = each->second.spend(0, now) >= points_burst ? buckets_.erase(each) : std::next(each);
  }
  return buckets_[address].spend(points, now);
}

allowances::broadcast_place allowances::place_broadcast(address_id address, actor_kind protocol,
                                                        std::size_t transactions, std::size_t bytes,
                                                        instant now) {
  const address_id client = address != 0 ? address : static_cast<address_id>(protocol);
  const std::size_t places = transactions + bytes / bytes_per_place;
  const std::scoped_lock lock{mutex_};
  std::erase_if(places_, [&](const taken_place& each) {
    return each.free_from <= now && each.holder.expired();
  });
  taken_place own;
  taken_place all;
  for (const taken_place& each : places_) {
    for (taken_place* sum : {&all, &own}) {
      if (sum == &own && each.client != client) continue;
      sum->places += each.places;
      sum->bytes += each.holder.expired() ? 0 : each.bytes;
    }
  }
  if (!leaves_enough(own.places, places, all.places, broadcast_places) ||
      !leaves_enough(own.bytes, bytes, all.bytes, broadcast_bytes)) {
    return nullptr;
  }
  broadcast_place place = std::make_shared<char>();
  places_.push_back({client, places, bytes, now + place_time, place});
  return place;
}

}  // namespace dovetail::serve
