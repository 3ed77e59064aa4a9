#pragma once

#include "storage/index/keys.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::query {

/// The transactions that pay one locking bytecode, known from the index alone: each of its keys
/// ends with a few bits of the payer's txid.
class payer_filter {
public:
  /// `entries` come as long sorted stretches, and only the bits in `tag_mask` say anything.
  payer_filter(std::vector<storage::index_entry> entries, std::uint64_t tag_mask);

  std::size_t size() const { return entries_.size(); }
  /// The payers that may have this txid. Usually none, which is quickly said.
  std::vector<transaction_id> candidates(const hash256& txid) const;

private:
  std::vector<storage::index_entry> entries_;
  std::uint64_t tag_mask_;
  std::vector<std::size_t> stretch_ends_;
  /// By the low bits of a tag.
  std::vector<bool> marks_;
};

}  // namespace dovetail::query
