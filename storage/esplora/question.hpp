#pragma once

// What a request to the Esplora API asks, once it is parsed.

#include <chrono>
#include <stdexcept>

#include "storage/read/reader/records.hpp"

namespace dovetail::esplora {

/// docs/reference/limits.md lists these for clients.
namespace limits {

/// Esplora's page of mined transactions, in a history or a block.
inline constexpr std::size_t page = 25;
/// The page of mempool's dialect, which counts mined and unmined transactions together.
inline constexpr std::size_t mixed_page = 50;
/// The most for `max_txs`, for a page of a summary, and of unmined transactions on one page.
inline constexpr std::size_t long_page = 5'000;
/// A page whose length the client has not chosen takes no more unmined transactions past this size.
inline constexpr std::size_t long_page_bytes = 16'000'000;
inline constexpr std::size_t scripts = 300;
inline constexpr std::size_t txids = 50;
inline constexpr std::size_t unspent_outputs = 500'000;
inline constexpr std::size_t answer_bytes = 128'000'000;

inline constexpr std::chrono::seconds read_time{30};
/// How long a request waits for a block whose header has come, or for an unmined parent.
inline constexpr std::chrono::seconds arrival_time{5};

}  // namespace limits

/// An answer with this status, and its text as the body.
class refusal : public std::runtime_error {
public:
  refusal(unsigned status, const std::string& text) : std::runtime_error{text}, status_{status} {}
  unsigned status() const { return status_; }

private:
  unsigned status_;
};

/// Where a page of a history ended. A client names only the txid when it asks for the next, so this
/// is what shows that transactions have moved past it meanwhile.
struct page_end {
  hash256 txid;
  /// Its block, or the tip if it was not mined.
  block_ref anchor;
  /// Older unmined transactions were still to come. Once it is mined, they count as newer.
  bool splits_mempool = false;
  /// No reorganisation is likely to reach it.
  bool is_deep = false;
};

struct question {
  /// Of the transaction or the block.
  hash256 hash;
  /// A height, or an index into a block or a transaction.
  std::optional<std::int64_t> number;
  std::vector<hash256> txids;

  /// SHA-256 hashes, each once.
  std::vector<hash256> scripts;
  /// The key and the text that a single script was named by.
  std::string_view script_key;
  std::string script_text;

  std::optional<hash256> after;
  /// Set if this server gave the client a page that ended in `after`.
  std::optional<page_end> last_page;
  std::optional<std::size_t> count;
};

}  // namespace dovetail::esplora
