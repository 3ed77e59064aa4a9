#include <limits>

#include "messages/chain/hash_batch.hpp"
#include "messages/chain/token.hpp"
#include "storage/core/block_merkle.hpp"
#include "storage/core/repeat_hints.hpp"
#include "storage/index/keys.hpp"
#include "storage/write/prepared_contents.hpp"

namespace dovetail::storage {
namespace {

/// Enough to keep both of the hasher's lanes busy, and few enough to stay in the cache.
constexpr std::size_t hash_jobs_per_batch = 256;

/// Fills in a block's txids and digests, as `append_digests` would, a batch of hashes at a time.
class digest_gatherer {
public:
  digest_gatherer(hash_batcher& hasher, std::size_t transactions,
                  prepared_block::list<std::uint64_t>& digests)
      : hasher_{hasher}, digests_{digests} {
    constexpr std::size_t usual_digests_per_transaction = 4;
    // One more, for a merkle tree of odd width.
    txids_.reserve(transactions + 1);
    digests_.reserve(transactions * usual_digests_per_transaction);
    jobs_.reserve(std::min(transactions * usual_digests_per_transaction, hash_jobs_per_batch));
  }

  void add(const transaction_view& tx) {
    if (jobs_.size() >= hash_jobs_per_batch) flush();
    jobs_.push_back({tx.is_stripped() ? tx.raw() : copies_.emplace_back(tx.stripped()), true});
    for (const output_view& output : tx.outputs()) {
      jobs_.push_back({locking_bytecode_of(output.script)});
    }
  }

  std::vector<hash256> finish() {
    flush();
    return std::move(txids_);
  }

private:
  void flush() {
    hasher_.run(jobs_);
    for (const hash_job& job : jobs_) {
      if (job.twice) txids_.push_back(job.result);
      digests_.push_back(job.twice ? txid_key(job.result) : script_key(job.result, txids_.back()));
    }
    jobs_.clear();
    copies_.clear();
  }

  hash_batcher& hasher_;
  prepared_block::list<std::uint64_t>& digests_;
  std::vector<hash256> txids_;
  std::vector<hash_job> jobs_;
  std::vector<bytes> copies_;
};

std::shared_ptr<prepared_block> parse_and_hash(const shared_bytes& raw, block_height height,
                                               hash_batcher& hasher, body_form form) {
  if (raw->size() > std::numeric_limits<std::uint32_t>::max()) {
    throw decode_error{"the block is larger than 4 GB"};
  }
  block_view view{*raw};
  auto block =
      std::make_shared<prepared_block>(prepared_block{raw, height, view.header(), view.hash()});
  block->offsets.reserve(view.transaction_count() + 1);
  digest_gatherer gatherer{hasher, view.transaction_count(), block->digests};
  std::optional<repeat_hints> hints;
  if (form == body_form::compressed && may_compress(raw->size())) hints.emplace(*raw);
  for (transaction_view tx; view.next(tx);) {
    block->offsets.push_back(tx.raw().data() - raw->data());
    gatherer.add(tx);
    if (hints) hints->add(tx);
  }
  block->offsets.push_back(raw->size() - view.extension().size());
  block->merkle_tree =
      check_and_keep_merkle_tree(block->header.merkle_root, gatherer.finish(),
                                 {block->offsets.data(), block->offsets.size()}, raw->size());
  if (hints) block->compressed = compress_body(block->body(), hints->positions());
  return block;
}

}  // namespace

std::shared_ptr<const prepared_block> prepare_block_as(body_form form, const shared_bytes& raw,
                                                       block_height height) {
  hash_batcher hasher;
  return parse_and_hash(raw, height, hasher, form);
}

std::shared_ptr<const prepared_block> prepare_block(const shared_bytes& raw, block_height height,
                                                    std::optional<p2p::frame_checksum> checksum) {
  hash_batcher hasher;
  if (checksum) hasher.begin_long(*raw);
  const auto check_frame = [&] {
    if (checksum && p2p::checksum_of_hash(hasher.finish_long()) != checksum) {
      throw decode_error{"bad checksum"};
    }
  };
  std::shared_ptr<const prepared_block> block;
  try {
    block = parse_and_hash(raw, height, hasher, body_form::compressed);
  } catch (const decode_error&) {
    // Damage on the way is the cause of whatever else is wrong.
    check_frame();
    throw;
  }
  check_frame();
  return block;
}

}  // namespace dovetail::storage
