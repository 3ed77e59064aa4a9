#include "storage/payments/watch_list.hpp"

#include <fmt/format.h>

#include "messages/chain/address.hpp"
#include "messages/chain/text.hpp"
#include "storage/core/checksum.hpp"
#include "storage/index/keys.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::payments {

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
    throw refusal(problem.what());
  }
}

watch_list::watch_list(std::vector<bytes> scripts) : scripts_{std::move(scripts)} {
  constexpr std::size_t bits_per_script = 32;
  constexpr std::size_t allocation_bytes = 24;
  std::ranges::sort(scripts_, {}, as_text);
  scripts_.erase(std::unique(scripts_.begin(), scripts_.end()), scripts_.end());
  scripts_.shrink_to_fit();
  index_hashes_.reserve(scripts_.size());
  filter_.resize(std::bit_ceil(scripts_.size() * bits_per_script));
  for (const bytes& script : scripts_) {
    filter_[bit_of(script)] = true;
    size_bytes_ += script.capacity() + allocation_bytes;
    index_hashes_.push_back(sha256(script));
    // The index splits off a token prefix even where that is part of the script.
    if (may_have_token(script)) index_hashes_.push_back(sha256(locking_bytecode_of(script)));
  }
  std::ranges::sort(index_hashes_, {},
                    [](const hash256& hash) { return storage::script_hash_keys(hash).low; });
  size_bytes_ += sizeof(bytes) * scripts_.capacity() + filter_.size() / 8 +
                 sizeof(hash256) * index_hashes_.capacity();
}

std::size_t watch_list::bit_of(byte_view script) const {
  return storage::checksum(script, 0) & (filter_.size() - 1);
}

bool watch_list::is_paid_by(const output_view& output) const {
  const byte_view script =
      output.may_hold_tokens ? locking_bytecode_of(output.script) : output.script;
  return filter_[bit_of(script)] &&
         std::ranges::binary_search(scripts_, as_text(script), {}, as_text);
}

}  // namespace dovetail::payments
