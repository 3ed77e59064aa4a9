#include "messages/wallet/window.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "messages/chain/codec.hpp"

namespace dovetail::wallet {

void reach::check() const {
  if (gap < 1 || gap > gap_max) {
    throw wallet_error{fmt::format("`gap` must be between 1 and {}", gap_max)};
  }
  if (through && (*through < 0 || *through >= scripts_max)) {
    throw wallet_error{fmt::format("`through` must be between 0 and {}", scripts_max - 1)};
  }
}

window::window(std::vector<script_chain> chains, reach wanted)
    : chains_{std::move(chains)}, gap_{wanted.gap}, uses_(chains_.size()) {
  wanted.check();
  for (std::uint32_t chain = 0; chain < chains_.size(); ++chain) {
    const auto kin = std::ranges::find_if(families_, [&](const family& each) {
      return chains_[each.chains.front()].keys == chains_[chain].keys;
    });
    family_of_.push_back(static_cast<std::uint32_t>(kin - families_.begin()));
    (kin == families_.end() ? families_.emplace_back() : *kin).chains.push_back(chain);
    const std::int64_t last =
        std::max(chains_[chain].issued + gap_ - 1, wanted.through.value_or(0));
    widen({chain, static_cast<std::uint32_t>(last)});
  }
  check_size();
}

void window::widen(script_place through) {
  std::int64_t& wanted = families_[family_of_.at(through.chain)].wanted;
  wanted =
      chains_[through.chain].is_ranged() ? std::max(wanted, std::int64_t{through.index} + 1) : 1;
}

bool window::is_complete() const {
  return std::ranges::all_of(families_,
                             [](const family& each) { return each.derived >= each.wanted; });
}

void window::check_size() const {
  std::int64_t wanted = 0;
  for (const family& each : families_) wanted += each.wanted * std::ssize(each.chains);
  if (wanted <= scripts_max) return;
  throw wallet_error{fmt::format(
      "this wallet needs more than {} scripts to be looked at: lower `gap` or `through`, or give "
      "a descriptor for one script type",
      scripts_max)};
}

void window::grow(std::size_t keys) {
  check_size();
  const std::int64_t before = keys_derived_;
  for (family& each : families_) {
    for (; each.derived < each.wanted; ++each.derived) {
      if (keys_derived_ > before && static_cast<std::size_t>(keys_derived_ - before) >= keys)
        return;
      const auto index = static_cast<std::uint32_t>(each.derived);
      const std::vector<bytes> derived = chains_[each.chains.front()].keys_at(index);
      keys_derived_ += std::ssize(derived);
      for (const std::uint32_t chain : each.chains) {
        // Taproot takes one more multiplication.
        if (chains_[chain].recipe.inner == script_recipe::core::tr) ++keys_derived_;
        uses_[chain].derived_through = index;
        add(chains_[chain].script_of(derived), {chain, index});
      }
    }
  }
}

byte_view window::script(std::size_t number) const {
  return byte_view{scripts_}
      .first(members_[number].end)
      .subspan(number == 0 ? 0 : members_[number - 1].end);
}

std::size_t window::slot_of(byte_view wanted) const {
  for (std::size_t slot = std::hash<std::string_view>{}(as_text(wanted));; ++slot) {
    slot &= slots_.size() - 1;
    if (slots_[slot] == 0 || as_text(script(slots_[slot] - 1)) == as_text(wanted)) return slot;
  }
}

std::optional<std::size_t> window::find(byte_view wanted) const {
  const std::uint32_t found = slots_[slot_of(wanted)];
  return found == 0 ? std::nullopt : std::optional<std::size_t>{found - 1};
}

void window::add(byte_view joining, script_place place) {
  std::uint32_t& slot = slots_[slot_of(joining)];
  if (slot != 0) {
    repeats_.emplace(slot - 1, place);
    if (members_[slot - 1].is_used) count_use(place);
    return;
  }
  byte_writer{scripts_}.raw(joining);
  members_.push_back({place, static_cast<std::uint32_t>(scripts_.size())});
  slot = static_cast<std::uint32_t>(members_.size());
  if (2 * members_.size() <= slots_.size()) return;
  slots_.assign(2 * slots_.size(), 0);
  for (std::uint32_t number = 0; number < members_.size(); ++number) {
    slots_[slot_of(script(number))] = number + 1;
  }
}

void window::mark_used(std::size_t number) {
  if (std::exchange(members_.at(number).is_used, true)) return;
  count_use(members_[number].place);
  for (auto [repeat, end] = repeats_.equal_range(number); repeat != end; ++repeat) {
    count_use(repeat->second);
  }
}

void window::forget_use() {
  for (member& each : members_) each.is_used = false;
  for (chain_use& each : uses_) each = {.derived_through = each.derived_through};
}

void window::count_use(script_place place) {
  chain_use& use = uses_[place.chain];
  ++use.used_count;
  use.next_index = std::max(use.next_index, std::int64_t{place.index} + 1);
  widen({place.chain, static_cast<std::uint32_t>(place.index + gap_)});
}

std::size_t window::size_bytes() const {
  constexpr std::size_t bytes_per_repeat = 64;
  std::size_t total = scripts_.capacity() + members_.capacity() * sizeof(member) +
                      slots_.capacity() * sizeof(slots_[0]) + repeats_.size() * bytes_per_repeat;
  for (const script_chain& chain : chains_) {
    total += sizeof chain + chain.descriptor.size() + chain.keys.size() * sizeof(chain_key);
  }
  return total;
}

}  // namespace dovetail::wallet
