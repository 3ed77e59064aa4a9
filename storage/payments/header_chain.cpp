#include "storage/payments/header_chain.hpp"

namespace dovetail::payments {
namespace {

std::vector<follow::ancestor> ancestors_of(const cursor& given) {
  std::vector<follow::ancestor> all;
  for (const block_height height : ancestor_heights(given.at.height))
    all.push_back({height, given.ancestors[all.size()]});
  return all;
}

}  // namespace

std::optional<hash256> header_chain::hash_at(block_height height) {
  if (const auto known = hashes_.find(height); known != hashes_.end()) return known->second;
  return hashes_[height] = source_->header_hash(node_, height);
}

cursor header_chain::cursor_at(const place& at) {
  cursor made{network_, at, at.height < 0 ? hash256{} : hash_at(at.height).value()};
  for (const block_height height : ancestor_heights(at.height)) {
    made.ancestors.push_back(shorten(hash_at(height).value()));
  }
  return made;
}

follow::position header_chain::position_of(const cursor& given) {
  if (given.at.height >= 0 && given.block == hash256{})
    return hash_at(given.at.height) ? follow::position::on_chain : follow::position::ahead;
  return follow::position_of(*source_, node_, {given.at.height, given.block}, ancestors_of(given));
}

follow::fork header_chain::fork_of(const cursor& given) {
  return follow::find_fork(*source_, node_, {given.at.height, given.block}, ancestors_of(given));
}

}  // namespace dovetail::payments
