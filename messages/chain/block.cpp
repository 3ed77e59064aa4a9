#include "messages/chain/block.hpp"

#include "messages/chain/merkle.hpp"

namespace dovetail {
namespace {

/// Version, two counts, one output and locktime: Litecoin's first HogEx needs no input.
constexpr std::size_t mined_transaction_bytes_min = 19;

}  // namespace

block_header block_header::parse(byte_view raw) {
  byte_reader reader{raw};
  return read(reader);
}

block_header block_header::read(byte_reader& reader) {
  return {reader.i32(), reader.hash(), reader.hash(), reader.u32(), reader.u32(), reader.u32()};
}

std::array<std::uint8_t, block_header_bytes> block_header::serialize() const {
  // The members are in wire order, and the size shows that there is no padding between them.
  static_assert(sizeof(block_header) == block_header_bytes);
  return std::bit_cast<std::array<std::uint8_t, block_header_bytes>>(*this);
}

hash256 block_header::hash() const { return sha256d(serialize()); }

hash256 block_hash(byte_view raw) { return sha256d(byte_reader{raw}.take(block_header_bytes)); }

block_view::block_view(byte_view raw)
    : raw_{raw},
      reader_{raw},
      header_{block_header::read(reader_)},
      count_{reader_.count(mined_transaction_bytes_min)} {
  if (count_ == 0) throw decode_error{"the block has no transactions"};
}

bool block_view::next(transaction_view& tx) {
  if (read_ == count_) return false;
  tx.read(reader_);
  if (tx.is_mweb_only()) throw decode_error{"a transaction has neither inputs nor outputs"};
  if (++read_ == count_ && !tx.is_hogex()) reader_.expect_end("the block's last transaction");
  return true;
}

std::vector<hash256> check_block(byte_view raw) {
  block_view view{raw};
  std::vector<hash256> txids;
  for (transaction_view tx; view.next(tx);) txids.push_back(tx.txid());
  check_merkle_root(view.header().merkle_root, txids);
  return txids;
}

block block::parse(byte_view raw) {
  block_view view{raw};
  block result{.header = view.header()};
  for (transaction_view tx; view.next(tx);) result.transactions.push_back(transaction::copy_of(tx));
  result.extension = to_bytes(view.extension());
  return result;
}

void block::update_merkle_root() {
  std::vector<hash256> txids;
  txids.reserve(transactions.size());
  for (const transaction& tx : transactions) txids.push_back(tx.txid());
  header.merkle_root = merkle_root(std::move(txids));
}

bytes block::serialize() const {
  bytes raw;
  byte_writer writer{raw};
  writer.raw(header.serialize()).compact_size(transactions.size());
  for (const transaction& tx : transactions) tx.write(writer);
  writer.raw(extension);
  return raw;
}

}  // namespace dovetail
