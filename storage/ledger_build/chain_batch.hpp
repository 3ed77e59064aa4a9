#pragma once

#include "messages/chain/hash_batch.hpp"
#include "storage/core/block_reader.hpp"
#include "storage/ledger/segment.hpp"
#include "storage/read/node_view.hpp"

namespace dovetail::ledger {

/// The accounts that an output belongs in.
struct output_owners {
  /// Nothing for a token prefix where there are no tokens: the index files such an output under
  /// another script than its own, so it is left to the look-ups.
  std::optional<subject> script;
  std::optional<subject> category;

  /// `script_hash` is of the output's locking bytecode.
  static output_owners of(const output_view& output, const hash256& script_hash, bool has_tokens);

  template <class Visit>
  void each(const Visit& visit) const {
    if (script) visit(*script);
    if (category) visit(*category);
  }
};

/// The saved blocks of a node's chain, by height. Use it within one snapshot.
class chain_blocks {
public:
  explicit chain_blocks(query::node_view& chain)
      : chain_{chain}, reader_{chain.source().connection()} {}

  const storage::block_place& at(block_height height);
  /// Where its bytes lie in its block's body.
  struct extent {
    std::size_t start = 0;
    std::size_t size = 0;
  };
  extent extent_of(const place& transaction);
  storage::block_reader& reader() { return reader_; }

private:
  query::node_view& chain_;
  storage::block_reader reader_;
  std::optional<storage::block_place> last_;
};

/// Some transactions, which are chosen by one thread at a time, and then read, parsed and hashed by
/// all threads at once.
class chain_batch {
public:
  /// A batch and all that is made of it should stay in the processor's cache.
  static constexpr std::size_t transactions_max = 384;
  static constexpr std::int64_t bytes_max = 150'000;

  struct item {
    place at;
    transaction_view view;
    hash256 txid;
    /// For each output.
    std::span<const output_owners> owners;
  };

  void clear();
  bool has_room() const { return extents_.size() < transactions_max && size_bytes_ < bytes_max; }
  void add(chain_blocks& blocks, const place& at);
  /// Clears it, and fills it from `next`, which it advances, up to the end of block `last`.
  void fill(chain_blocks& blocks, place& next, std::int64_t last);
  std::int64_t size_bytes() const { return size_bytes_; }

  /// Copies their bytes. The snapshot of `from` may be later than the one that they were chosen in.
  void read(storage::block_reader& from);
  /// This comes before the other two, which fill in members of the items.
  std::span<const item> parse();
  void find_owners(block_height first_token_height);
  void find_txids(const std::function<bool(const item&)>& wanted);

private:
  std::span<item> items() { return {items_.data(), extents_.size()}; }

  std::vector<storage::block_place> blocks_;
  bytes raw_;
  std::vector<chain_blocks::extent> extents_;
  std::int64_t size_bytes_ = 0;
  /// Those past `extents_` are kept for their memory.
  std::vector<item> items_;
  std::vector<hash_job> jobs_;
  std::vector<output_owners> owners_;
  hash_batcher hasher_;
};

}  // namespace dovetail::ledger
