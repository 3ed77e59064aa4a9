#include "storage/read/reader/wide_copies.hpp"

namespace dovetail::query {

kept_copy* wide_copies::find(transaction_id id) {
  const auto place = places_.find(id);
  if (place == places_.end()) return nullptr;
  copies_.splice(copies_.begin(), copies_, place->second);
  return &copies_.front();
}

void wide_copies::add(kept_copy added) {
  if (!added.copy.view.is_wide()) return;
  erase(added.copy.id);
  const transaction_copy& copy = copies_.emplace_front(std::move(added)).copy;
  places_[copy.id] = copies_.begin();
  bytes_ += copy.view.footprint();
  while (bytes_ > bytes_max && copies_.size() > copies_min) erase(copies_.back().copy.id);
}

void wide_copies::erase(transaction_id id) {
  const auto place = places_.extract(id);
  if (!place) return;
  bytes_ -= place.mapped()->copy.view.footprint();
  copies_.erase(place.mapped());
}

}  // namespace dovetail::query
