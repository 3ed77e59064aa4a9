#include "actors/net/budget.hpp"

#include <utility>

namespace dovetail::net {

lease::lease(lease&& other) noexcept { *this = std::move(other); }

lease& lease::operator=(lease&& other) noexcept {
  std::swap(account_, other.account_);
  std::swap(bytes_, other.bytes_);
  return *this;
}

lease::~lease() {
  if (!account_) return;
  account_->bytes -= bytes_;
  account_->shared->bytes -= bytes_;
}

bool lease::grow(std::size_t bytes) {
  budget& shared = *account_->shared;
  if (account_->bytes + bytes > budget::allowance_bytes &&
      shared.bytes + bytes > shared.bytes_max) {
    return false;
  }
  bytes_ += bytes;
  account_->bytes += bytes;
  shared.bytes += bytes;
  return true;
}

lease lease::split(std::size_t bytes) {
  lease part{account_};
  part.bytes_ = bytes;
  bytes_ -= bytes;
  return part;
}

}  // namespace dovetail::net
