#pragma once

#include "storage/read/account/amount_sum.hpp"
#include "storage/read/output_match.hpp"

namespace dovetail::query {

/// A parsed transaction and its bytes, which all copies of this object share. It is searched
/// without a pass over a wide transaction each time, so a caller may search once for each of that
/// transaction's rows. Use it, and its copies, on one thread at a time.
class shared_view {
public:
  /// A transaction of this size is *wide*: reading it again costs more than remembering it.
  static constexpr std::size_t wide_bytes = 2'000;

  shared_view() = default;
  /// Copies and parses `raw`. `adjust` has the last chance to change the result.
  shared_view(byte_view raw, const std::function<void(transaction_view&)>& adjust);

  const transaction_view& whole() const { return parsed_->view; }
  operator const transaction_view&() const { return whole(); }
  shared_bytes shared_raw() const { return {parsed_, &parsed_->raw}; }

  byte_view raw() const { return whole().raw(); }
  std::int32_t version() const { return whole().version(); }
  std::uint32_t locktime() const { return whole().locktime(); }
  bool is_coinbase() const { return whole().is_coinbase(); }
  const std::vector<input_view>& inputs() const { return whole().inputs(); }
  const std::vector<output_view>& outputs() const { return whole().outputs(); }
  const amount_sum& output_total() const { return parsed_->output_total; }

  /// Whether any output starts as a token does, whatever that means on its network.
  bool has_token_prefix() const { return parsed_->has_token_prefix; }
  /// Whether any output has the shape of a peg-in to Litecoin's MWEB.
  bool has_pegin_script() const { return parsed_->has_pegin_script; }

  bool is_wide() const { return raw().size() >= wide_bytes; }
  /// About the most memory that it takes.
  std::size_t footprint() const;

  /// Indexes of inputs or outputs, rising.
  using indexes = std::vector<std::uint32_t>;
  /// Those that spend output `index` of `txid`, or any of its outputs if none is given.
  indexes inputs_spending(const hash256& txid, std::optional<std::uint32_t> index) const;
  std::optional<std::uint32_t> input_spending(const outpoint& point) const;
  indexes outputs_matching(const output_match& match) const;
  /// Those whose locking bytecode has this SHA-256.
  indexes outputs_paying(const hash256& script_hash) const;
  /// Every input, in order of outpoint, so that those with one source are together.
  const indexes& inputs_by_outpoint() const;

private:
  struct parsed {
    bytes raw;
    transaction_view view;
    amount_sum output_total;
    bool has_token_prefix = false;
    bool has_pegin_script = false;
    /// Each order is made when it is first needed.
    indexes by_outpoint;
    indexes by_script;
    indexes by_token;
    /// The start of each output's script hash, with its index.
    std::vector<std::pair<std::uint64_t, std::uint32_t>> by_script_hash;
    int searches = 0;
  };

  bool is_worth_sorting() const;
  std::span<const std::uint32_t> outputs_near(const output_match& match) const;

  std::shared_ptr<parsed> parsed_;
};

/// Every index of `count` parts.
shared_view::indexes numbers_under(std::size_t count);

}  // namespace dovetail::query
