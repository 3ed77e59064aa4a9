#include "actors/broadcaster/fee_check.hpp"

#include <fmt/format.h>

#include "messages/chain/weight.hpp"
#include "messages/figures.hpp"

namespace dovetail {
namespace {

/// The marker and flags follow the version, and Litecoin sets this flag for MWEB data.
bool has_mweb_data(const transaction_view& transaction) {
  constexpr std::size_t flags_at = 5;
  constexpr std::uint8_t mweb_flag = 8;
  return !transaction.is_stripped() && (transaction.raw()[flags_at] & mweb_flag) != 0;
}

}  // namespace

fee_check::fee_check(const transaction_view& transaction, chain_family family,
                     const config::broadcast_settings& settings)
    : vbytes_{vbytes_of(transaction)}, has_mweb_fee_{has_mweb_data(transaction)} {
  for (const input_view& input : transaction.inputs()) unvalued_.insert(input.previous);
  for (const output_view& output : transaction.outputs()) balance_ -= output.value;
  const bool is_flat = family == chain_family::bch && !settings.max_fee_rate;
  cap_ = is_flat ? default_cap : settings.max_fee_rate.value_or(default_cap) * vbytes_ / 1'000;
}

std::optional<hash256> fee_check::missing_parent() const {
  return unvalued_.empty() ? std::nullopt : std::optional{unvalued_.begin()->hash};
}

void fee_check::take(std::span<const query::coin_value> values) {
  for (const auto& [coin, satoshis] : values) {
    if (unvalued_.erase(coin) > 0) balance_ += satoshis;
  }
}

bool fee_check::take_parent(const hash256& txid, byte_view raw) {
  auto coin = unvalued_.lower_bound({txid, 0});
  if (coin == unvalued_.end() || coin->hash != txid) return false;
  const transaction_view parent{raw};
  for (; coin != unvalued_.end() && coin->hash == txid; coin = unvalued_.erase(coin)) {
    if (coin->index < parent.outputs().size()) balance_ += parent.outputs()[coin->index].value;
  }
  return true;
}

std::int64_t fee_check::known_fee() const {
  return static_cast<std::int64_t>(std::clamp<query::amount_sum::wide>(
      balance_.value, 0, std::numeric_limits<std::int64_t>::max() / 1'000));
}

std::optional<std::int64_t> fee_check::rate() const {
  if (!unvalued_.empty() || has_mweb_fee_) return std::nullopt;
  return known_fee() * 1'000 / vbytes_;
}

std::optional<std::string> fee_check::excess() const {
  if (known_fee() <= cap_) return std::nullopt;
  return fmt::format(
      "its fee of {}{} satoshis exceeds the maximum of {}: check its change output, or raise "
      "broadcast.max_fee_rate",
      rate() ? "" : "at least ", with_separators(known_fee()), with_separators(cap_));
}

std::optional<std::string> fee_check::doubt() const {
  constexpr auto cure =
      "Set rpc under [[node]], or broadcast.allow_unknown_fee to send it unchecked";
  if (has_mweb_fee_)
    return fmt::format("its fee cannot be checked, as MWEB holds part of it. {}", cure);
  if (unvalued_.empty()) return std::nullopt;
  // Wallets search for the first two words, which are the nodes' own.
  return fmt::format(
      "Missing inputs: neither the store nor the node gave {}:{}, so its fee cannot be checked. {}",
      unvalued_.begin()->hash.hex(), unvalued_.begin()->index, cure);
}

}  // namespace dovetail
