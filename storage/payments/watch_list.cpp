#include "storage/payments/watch_list.hpp"

#include <fmt/format.h>

#include "messages/chain/address.hpp"
#include "messages/chain/text.hpp"
#include "messages/wallet/keys.hpp"
#include "storage/core/checksum.hpp"
#include "storage/index/keys.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::payments {
namespace {

byte_view paid_script(const output_view& output) {
  return output.may_hold_tokens ? locking_bytecode_of(output.script) : output.script;
}

/// An extended key, a descriptor or a webhook's secret, which no error may quote.
bool may_be_a_key(std::string_view text) {
  constexpr std::size_t extended_key_size = 111;
  return text.size() >= extended_key_size || text.find('(') != text.npos ||
         text.starts_with("whsec_") || wallet::is_private_key(text);
}

}  // namespace

bytes script_of(const watched_text& written, const std::optional<network>& net,
                std::span<const network> known) {
  const auto refusal = [&](const std::string& why) {
    return query::bad_question{written.whereabouts() + why};
  };
  if (written.is == watched_text::kind::script) {
    auto script = from_hex(trim(written.text));
    // Anyone can spend from an empty script, so it is far more likely an unset variable.
    if (script && !script->empty()) return std::move(*script);
    throw refusal(in_quotes(written.text) + " is not bytecode: that is pairs of hex digits");
  }
  if (!net) throw refusal("this network's addresses are unknown: its configuration is needed");
  try {
    return address_to_script(written.text, *net, known);
  } catch (const address_error& problem) {
    throw refusal(may_be_a_key(trim(written.text))
                      ? "this is not an address; give a public key or a descriptor as the wallet"
                      : problem.what());
  }
}

watch_list::watch_list(std::vector<bytes> listed, std::optional<wallet::window> window)
    : window_{std::move(window)} {
  list(std::move(listed));
}

void watch_list::list(std::vector<bytes> more) {
  constexpr std::size_t bits_per_script = 32;
  constexpr std::size_t allocation_bytes = 24;
  std::ranges::sort(more, {}, as_text);
  more.erase(std::unique(more.begin(), more.end()), more.end());
  const std::size_t hashes_before = index_hashes_.size();
  index_hashes_.reserve(hashes_before + more.size());
  scripts_.reserve(scripts_.size() + more.size());
  for (bytes& script : more) {
    add_hash(script);
    script_bytes_ += script.capacity() + allocation_bytes;
    scripts_.push_back(std::move(script));
  }
  sort_hashes_from(hashes_before);
  std::ranges::inplace_merge(scripts_, scripts_.end() - std::ssize(more), {}, as_text);
  filter_.assign(std::bit_ceil(scripts_.size() * bits_per_script), false);
  for (const bytes& script : scripts_) filter_[bit_of(script)] = true;
}

void watch_list::index_window() {
  const std::size_t hashes_before = index_hashes_.size();
  for (; indexed_ < window_.value().size(); ++indexed_) add_hash(window_->script(indexed_));
  sort_hashes_from(hashes_before);
}

void watch_list::add_hash(byte_view script) {
  index_hashes_.push_back(sha256(script));
  // The index splits off a token prefix even where that is part of the script.
  if (may_have_token(script)) index_hashes_.push_back(sha256(locking_bytecode_of(script)));
}

void watch_list::sort_hashes_from(std::size_t first) {
  const auto key = [](const hash256& hash) { return storage::script_hash_keys(hash).low; };
  const auto middle = index_hashes_.begin() + static_cast<std::ptrdiff_t>(first);
  std::ranges::sort(middle, index_hashes_.end(), {}, key);
  std::ranges::inplace_merge(index_hashes_, middle, {}, key);
}

std::size_t watch_list::bit_of(byte_view script) const {
  return storage::checksum(script, 0) & (filter_.size() - 1);
}

bool watch_list::lists(byte_view script) const {
  return filter_[bit_of(script)] &&
         std::ranges::binary_search(scripts_, as_text(script), {}, as_text);
}

std::optional<std::size_t> watch_list::number_of(const output_view& output) const {
  return window_ ? window_->find(paid_script(output)) : std::nullopt;
}

bool watch_list::is_paid_by(const output_view& output) const {
  return (!scripts_.empty() && lists(paid_script(output))) || number_of(output);
}

std::size_t watch_list::size_bytes() const {
  return script_bytes_ + sizeof(bytes) * scripts_.capacity() + filter_.size() / 8 +
         sizeof(hash256) * index_hashes_.capacity() + (window_ ? window_->size_bytes() : 0);
}

}  // namespace dovetail::payments
