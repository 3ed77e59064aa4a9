#include "storage/read/reader/wide_copies.hpp"

namespace dovetail::query {

wide_copies::entry* wide_copies::find(transaction_id id) {
  const auto place = places_.find(id);
  if (place == places_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, place->second);
  return &entries_.front();
}

void wide_copies::add(const transaction_copy& copy) {
  if (!copy.view.is_wide() || places_.contains(copy.id)) return;
  entries_.push_front({copy});
  places_[copy.id] = entries_.begin();
  bytes_ += copy.view.footprint();
  for (; bytes_ > bytes_max && entries_.size() > copies_min; entries_.pop_back()) {
    bytes_ -= entries_.back().copy.view.footprint();
    places_.erase(entries_.back().copy.id);
  }
}

}  // namespace dovetail::query
