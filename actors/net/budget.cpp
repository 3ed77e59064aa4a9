#include "actors/net/budget.hpp"

namespace dovetail::net {

lease::lease(lease&& other) noexcept { *this = std::move(other); }

lease& lease::operator=(lease&& other) noexcept {
  std::swap(from_, other.from_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

void lease::count(std::ptrdiff_t change) {
  if (change == 0) return;
  bytes_ += change;
  for (budget* level = from_.get(); level != nullptr; level = level->whole.get())
    level->bytes += change;
}

// The bytes are counted before they are checked, so two threads cannot both take the last room.
bool lease::grow(std::size_t bytes) {
  count(static_cast<std::ptrdiff_t>(bytes));
  if (from_->bytes <= budget::assured_bytes) return true;
  for (const budget* level = from_.get(); level != nullptr; level = level->whole.get()) {
    if (level->bytes <= level->bytes_max) continue;
    count(-static_cast<std::ptrdiff_t>(bytes));
    return false;
  }
  return true;
}

bool lease::resize(std::size_t bytes) {
  if (bytes > bytes_) return grow(bytes - bytes_);
  count(-static_cast<std::ptrdiff_t>(bytes_ - bytes));
  return true;
}

lease lease::split(std::size_t bytes) {
  lease part{from_};
  part.bytes_ = bytes;
  bytes_ -= bytes;
  return part;
}

}  // namespace dovetail::net
