#pragma once

#include <filesystem>

#include "messages/chain/network.hpp"
#include "messages/interest.hpp"
#include "storage/read/output_match.hpp"
#include "storage/read/reader/records.hpp"

namespace dovetail::storage {
class database;
}

namespace dovetail::query {

class payer_filter;
struct kept_copy;

/// The rows and index entries of one store, for one thread at a time. It knows nothing of
/// duplicates or of whose view counts: `lookups.hpp` and `node_view.hpp` build on it.
/// Call it only while a `snapshot` lives. Failures are `storage::error`s.
class reader {
public:
  /// The most index entries that one look-up gathers before it throws `bad_question`.
  static constexpr std::size_t candidates_max = 20'000'000;
  /// The most memory that each takes while they are gathered and sorted.
  static constexpr std::size_t bytes_per_candidate = 56;

  /// Opens its own read-only connection.
  explicit reader(const std::filesystem::path& file);
  /// Borrows one.
  explicit reader(storage::database& connection);
  ~reader();

  storage::database& connection();

  /// While it lives, everything read through the connection shows one committed state. Snapshots
  /// may nest. The writer never waits for one, but its log grows until the last has ended.
  class snapshot {
  public:
    explicit snapshot(reader& source);
    ~snapshot();
    snapshot(const snapshot&) = delete;
    snapshot& operator=(const snapshot&) = delete;

  private:
    reader& source_;
  };

  /// Lowers `candidates_max` until the snapshot ends.
  void limit_candidates(std::size_t most);
  /// The keys that have been looked up in this snapshot, which tell a subscription what can change
  /// its answer. A caller that reads rows by no key must note that here itself.
  interest& looked_at();

  // Nodes.

  /// Every node, even those that are no longer followed. This call needs no snapshot.
  std::vector<stored_node> nodes();
  /// As the writer recorded it, or else as `known` has it.
  std::optional<network> network_named(const std::string& name, std::span<const network> known);
  node_progress progress(node_id node);
  /// From the node's header chain, whether or not the block is saved.
  std::optional<hash256> header_hash(node_id node, block_height height);
  /// These two check the node's links against its saved ranges and its header chain.
  bool accepts_block(node_id node, std::int64_t block_id);
  /// The id of what `nearest_block` gives.
  std::optional<std::int64_t> nearest_link(node_id node, block_height from, direction way);
  bool in_mempool(node_id node, const hash256& txid);
  std::vector<hash256> mempool(node_id node);

  // Blocks.

  std::optional<stored_block> block(std::int64_t id);
  std::optional<stored_block> block(const hash256& hash);
  std::optional<stored_block> first_block_in(transaction_range block_ids);
  /// The saved block of the node's chain at `from`, or else the nearest one in that direction.
  std::optional<stored_block> nearest_block(node_id node, block_height from, direction way);
  /// The block that holds a copy. Nothing for a mempool copy or a deleted one.
  std::optional<block_place> place_of(transaction_id id);
  /// Byte for byte as received.
  bytes raw_block(const stored_block& saved);
  /// The same in small parts, each valid during the call.
  void raw_block(const stored_block& saved, const std::function<void(byte_view)>& take);

  // Transaction copies.

  std::optional<transaction_copy> load(transaction_id id);
  /// The first copy in `ids`, going that way.
  std::optional<transaction_copy> first_in(transaction_range ids, direction way);
  /// Visits the copies in `ids` in order until `visit` returns false. `raw` is valid during the
  /// call, which may use the reader for anything but another scan.
  void scan(transaction_range ids, direction way,
            const std::function<bool(transaction_id id, byte_view raw)>& visit);

  /// What is remembered of a wide copy that this snapshot has, if anything. Valid until the next
  /// copy is read.
  kept_copy* kept(transaction_id id);

  /// For a transaction that a caller of `scan` has parsed; `load` does this itself.
  void rule_out_false_tokens(transaction_id id, transaction_view& transaction);
  /// Whether the copy numbered `id` may be Litecoin's.
  bool may_be_litecoin(transaction_id id, const transaction_view& transaction);

  // The index keeps shortened keys, so these give candidates, in rising order. Each has to be
  // loaded and confirmed.

  std::vector<transaction_id> with_txid(const hash256& txid);
  /// Those that spend output `index` of `txid`, or any of its outputs if none is given.
  std::vector<transaction_id> spending(const hash256& txid, std::optional<std::uint32_t> index);
  /// Nothing if the index cannot narrow the search.
  std::optional<std::vector<transaction_id>> paying(const output_match& match);
  /// Those that pay a category, or the locking bytecode with this SHA-256.
  std::vector<transaction_id> paying(ledger::subject_kind kind, const hash256& hash,
                                     transaction_ranges within = every_transaction);
  /// A locking bytecode that divides the range of `match` in two. Nothing if the range has at
  /// most `entries_max` index entries, or if the index cannot tell its scripts apart.
  std::optional<bytes> divide(const output_match& match, std::size_t entries_max);
  payer_filter payers(byte_view locking_bytecode);

  struct spend_candidate {
    transaction_id id = 0;
    /// The outpoint's place in the question.
    std::size_t point = 0;
    friend auto operator<=>(const spend_candidate&, const spend_candidate&) = default;
  };
  /// For many outpoints at once, which reads each index page at most once.
  std::vector<spend_candidate> spending(std::span<const outpoint> points,
                                        transaction_ranges within);

  // For when any match will do. They offer candidates, those stored around `near` first and the
  // mempool's last, until `accept` takes one.

  using acceptor = std::function<bool(transaction_id)>;
  void offer_with_txid(const hash256& txid, transaction_id near, const acceptor& accept);
  void offer_spending(const outpoint& point, transaction_id near, const acceptor& accept);

  /// False if no other mined copy can have this one's txid. A scan asks this of every copy, so
  /// once it has been asked often, one pass over the index answers for the whole snapshot.
  bool may_repeat(transaction_id id);

  /// Whether `paying` has an answer.
  static bool is_indexed(const output_match& match);

private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace dovetail::query
