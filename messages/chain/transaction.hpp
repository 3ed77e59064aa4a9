#pragma once

#include "messages/chain/codec.hpp"

namespace dovetail {

/// Names one output of one transaction.
struct outpoint {
  hash256 hash;
  std::uint32_t index = 0;

  /// What a coinbase input claims to spend.
  static outpoint null() { return {{}, 0xffff'ffff}; }
  bool is_null() const { return *this == null(); }
  friend auto operator<=>(const outpoint&, const outpoint&) = default;
};

struct input_view {
  outpoint previous;
  std::uint32_t sequence = 0;
  byte_view unlocking_bytecode;
  /// The serialised stack, for `witness_items`. Empty in a transaction without witnesses.
  byte_view witness;
};

struct output_view {
  std::int64_t value = 0;
  /// The whole script field, with any token prefix: see `split_output`.
  byte_view script;
  /// False where a token prefix means nothing: on other networks, and before CashTokens began.
  bool may_hold_tokens = true;
};

std::vector<byte_view> witness_items(byte_view witness);

/// A transaction of any supported network, as views into bytes that must outlive it.
/// Reuse one object for many transactions: it keeps its two vectors, and so stops allocating.
/// Everything that parses throws `decode_error`.
class transaction_view {
public:
  transaction_view() = default;
  explicit transaction_view(byte_view raw) { parse(raw); }

  /// `raw` is exactly one transaction.
  void parse(byte_view raw);
  /// The next transaction of a block.
  void read(byte_reader& reader);

  byte_view raw() const { return raw_; }
  std::int32_t version() const { return version_; }
  std::uint32_t locktime() const { return locktime_; }
  const std::vector<input_view>& inputs() const { return inputs_; }
  const std::vector<output_view>& outputs() const { return outputs_; }

  void rule_out_tokens() {
    for (output_view& output : outputs_) output.may_hold_tokens = false;
  }

  /// Hashes on every call, leaving out witnesses and MWEB data.
  hash256 txid() const;
  /// A copy of the bytes that `txid` hashes.
  bytes stripped() const;
  /// Whether those are just `raw()`.
  bool is_stripped() const {
    return raw_.size() == sizeof version_ + body_.size() + sizeof locktime_;
  }
  bool is_coinbase() const { return inputs_.size() == 1 && inputs_.front().previous.is_null(); }
  bool has_witness() const { return has_witness_; }
  /// Litecoin: the last transaction of a block with an MWEB extension.
  bool is_hogex() const { return is_hogex_; }
  /// Litecoin: a mempool transaction with no transparent part. Its announced id is not `txid()`.
  bool is_mweb_only() const { return inputs_.empty() && outputs_.empty(); }

private:
  enum class setting { alone, in_block };

  void read(byte_reader& reader, setting found);
  void read_inputs_and_outputs(byte_reader& reader);
  void read_witnesses(byte_reader& reader);
  void read_mweb(byte_reader& reader, setting found);

  byte_view raw_;
  /// The inputs and outputs, with their counts.
  byte_view body_;
  std::int32_t version_ = 0;
  std::uint32_t locktime_ = 0;
  bool has_witness_ = false;
  bool is_hogex_ = false;
  std::vector<input_view> inputs_;
  std::vector<output_view> outputs_;
};

// Owned forms, for building transactions.

struct transaction_input {
  outpoint previous;
  bytes unlocking_bytecode;
  std::uint32_t sequence = 0xffff'ffff;
  std::vector<bytes> witness;
  friend bool operator==(const transaction_input&, const transaction_input&) = default;
};

struct transaction_output {
  std::int64_t value = 0;
  /// With any token prefix: see `encode_token_output`.
  bytes script;
  friend bool operator==(const transaction_output&, const transaction_output&) = default;
};

struct transaction {
  std::int32_t version = 2;
  std::vector<transaction_input> inputs;
  std::vector<transaction_output> outputs;
  std::uint32_t locktime = 0;
  bool is_hogex = false;

  /// Keeps all but the MWEB body of a Litecoin mempool transaction.
  static transaction copy_of(const transaction_view& view);

  void write(byte_writer& writer) const;
  bytes serialize() const;
  /// Without witnesses and MWEB marks: the bytes that `txid` hashes.
  bytes serialize_stripped() const;
  hash256 txid() const;
  friend bool operator==(const transaction&, const transaction&) = default;
};

}  // namespace dovetail

template <>
struct std::hash<dovetail::outpoint> {
  std::size_t operator()(const dovetail::outpoint& point) const noexcept {
    return point.hash.prefix() + point.index;
  }
};
