#include "storage/read/output_match.hpp"

#include <algorithm>

namespace dovetail::query {

bytes successor(byte_view data) {
  bytes next = to_bytes(data);
  next.push_back(0);
  return next;
}

output_match output_match::script(byte_view locking_bytecode) {
  return {.low = to_bytes(locking_bytecode), .high = successor(locking_bytecode)};
}

output_match output_match::prefix(byte_view start) {
  bytes past = to_bytes(start);
  while (!past.empty() && past.back() == 0xff) past.pop_back();
  if (past.empty()) return {.low = to_bytes(start)};
  ++past.back();
  return {.low = to_bytes(start), .high = std::move(past)};
}

output_match output_match::token(const hash256& category, std::optional<bytes> commitment) {
  return {.category = category, .commitment = std::move(commitment)};
}

std::optional<byte_view> output_match::exact_script() const {
  if (high != successor(low)) return {};
  return low;
}

bool output_match::matches(const output_view& output) const {
  const auto [token, script] = split_output(output);
  if (as_text(script) < as_text(low) || (high && as_text(script) >= as_text(*high))) return false;
  if (!category) return true;
  if (!token || token->category != *category) return false;
  return !commitment || (token->capability && std::ranges::equal(token->commitment, *commitment));
}

bool output_match::matches_any(const transaction_view& transaction) const {
  return std::ranges::any_of(transaction.outputs(),
                             [this](const output_view& output) { return matches(output); });
}

}  // namespace dovetail::query
