#include "storage/payments/coverage.hpp"

#include <unordered_set>

#include "messages/chain/hash.hpp"

namespace dovetail::payments {
namespace {

/// The largest below 2^32.
constexpr std::uint64_t prime = 4'294'967'291;

struct numbered_script {
  const bytes* script = nullptr;
  std::uint64_t number = 0;
};

/// In the given order, without repeats.
std::vector<numbered_script> numbered(std::span<const bytes> scripts) {
  std::vector<numbered_script> distinct;
  std::unordered_set<std::string_view> seen;
  for (const bytes& script : scripts) {
    if (seen.insert(as_text(script)).second)
      distinct.push_back({&script, sha256(script).prefix() % prime});
  }
  return distinct;
}

coverage sum_of(std::span<const numbered_script> scripts) {
  coverage total{.count = static_cast<std::uint32_t>(scripts.size())};
  for (const numbered_script& each : scripts) {
    std::uint64_t power = 1;
    for (std::uint32_t& sum : total.sums) {
      power = power * each.number % prime;
      sum = static_cast<std::uint32_t>((sum + power) % prime);
    }
  }
  return total;
}

std::uint64_t divided(std::uint64_t value, std::uint64_t small_divisor) {
  while (value % small_divisor != 0) value += prime;
  return value / small_divisor;
}

/// Newton's identities turn the sums of the powers of the added numbers into the polynomial that
/// has those numbers as its roots.
std::vector<numbered_script> roots_among(std::span<const numbered_script> scripts,
                                         const coverage& all, const coverage& old) {
  std::vector<std::uint64_t> coefficients{1};
  for (std::size_t k = 1; k <= all.count - old.count; ++k) {
    std::uint64_t total = 0;
    for (std::size_t i = 1; i <= k; ++i)
      total += coefficients[k - i] * ((prime + old.sums[i - 1] - all.sums[i - 1]) % prime) % prime;
    coefficients.push_back(divided(total % prime, k));
  }
  std::vector<numbered_script> roots;
  for (const numbered_script& each : scripts) {
    std::uint64_t value = 0;
    for (const std::uint64_t next : coefficients) value = (value * each.number + next) % prime;
    if (value == 0) roots.push_back(each);
  }
  return roots;
}

}  // namespace

coverage coverage::of(std::span<const bytes> scripts, block_height from) {
  coverage made = sum_of(numbered(scripts));
  made.from = from;
  return made;
}

void coverage::add(const coverage& other) {
  count += other.count;
  for (std::size_t i = 0; i < sum_count; ++i)
    sums[i] = static_cast<std::uint32_t>((std::uint64_t{sums[i]} + other.sums[i]) % prime);
}

std::uint32_t coverage::count_of(std::uint32_t tag) const {
  const auto found = std::ranges::find(chains, tag, &chain_cover::tag);
  return found == chains.end() ? 0 : found->count;
}

bool coverage::has_chains_of(const coverage& other) const {
  return std::ranges::all_of(other.chains, [&](const chain_cover& each) {
    return std::ranges::find(chains, each.tag, &chain_cover::tag) != chains.end();
  });
}

void coverage::add_chains(const coverage& other) {
  for (const chain_cover& each : other.chains) {
    auto own = std::ranges::find(chains, each.tag, &chain_cover::tag);
    if (own == chains.end()) own = chains.insert(own, each);
    own->count = std::max(own->count, each.count);
  }
}

std::vector<bytes> coverage::added_in(std::span<const bytes> scripts) const {
  const auto distinct = numbered(scripts);
  if (!is_known() || distinct.size() <= count) return {};
  const std::span list{distinct};
  const std::size_t more = list.size() - count;
  const coverage all = sum_of(list);
  const auto roots = more <= sum_count ? roots_among(list, all, *this) : decltype(distinct){};
  for (const auto guess : {list.last(more), list.first(more), std::span{roots}}) {
    coverage joined = sum_of(guess);
    joined.add(*this);
    if (!joined.has_scripts_of(all)) continue;
    std::vector<bytes> added;
    for (const numbered_script& each : guess) added.push_back(*each.script);
    return added;
  }
  return {};
}

}  // namespace dovetail::payments
