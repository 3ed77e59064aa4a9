#include "storage/esplora/transaction_writer.hpp"

#include "messages/chain/address.hpp"
#include "messages/chain/weight.hpp"
#include "storage/esplora/script_text.hpp"
#include "storage/follow/served_script.hpp"

namespace dovetail::esplora {

const query::stored_block& transaction_writer::block_at(block_height height) {
  if (!block_ || block_->height != height) block_ = chain_.block_at(height);
  return block_.value();
}

query::transaction_copy transaction_writer::load(const query::position& at) {
  const query::transaction_id first =
      at.mined() ? block_at(at.height).first_transaction : query::first_mempool_id;
  return chain_.source().load(first + at.index).value();
}

void transaction_writer::write_status(const std::optional<query::position>& at) {
  if (!at || !at->mined()) {
    out_ << R"({"confirmed":false})";
    return;
  }
  const query::stored_block& block = block_at(at->height);
  out_ << R"({"confirmed":true,"block_height":)" << block.height << R"(,"block_hash":)"
       << block.hash << R"(,"block_time":)" << block.header.timestamp << "}";
}

std::int64_t transaction_writer::fee_of(const query::transaction_copy& copy) {
  // MWEB may fund a transaction's outputs, and clients read a fee as unsigned.
  return copy.view.is_coinbase() ? 0 : std::max<std::int64_t>(chain_.fee_of(copy), 0);
}

void transaction_writer::write(const query::transaction_copy& copy,
                               const std::optional<query::position>& at) {
  const query::shared_view& view = copy.view;
  // This comes first, because it throws if a parent is missing.
  const std::int64_t fee = fee_of(copy);
  out_ << R"({"txid":)" << copy.hash << R"(,"version":)" << view.version() << R"(,"locktime":)"
       << view.locktime() << R"(,"vin":)";
  out_.list(view.inputs(), [&](const input_view& input) { write_input(input, copy); });
  out_ << R"(,"vout":)";
  out_.list(view.outputs(), [&](const output_view& output) { write_output(output); });
  out_ << R"(,"size":)" << view.raw().size() << R"(,"weight":)" << weight_of(view) << R"(,"fee":)"
       << fee << R"(,"status":)";
  write_status(at);
  out_ << "}";
}

void transaction_writer::write_input(const input_view& input,
                                     const query::transaction_copy& spender) {
  const chain_family family = chain_.terms().net.family;
  const auto spent = chain_.sources().output(input.previous, spender.id);
  out_ << R"({"txid":)" << input.previous.hash << R"(,"vout":)" << input.previous.index
       << R"(,"prevout":)";
  if (spent) {
    write_output(*spent);
  } else {
    out_ << "null";
  }
  out_ << R"(,"scriptsig":)" << input.unlocking_bytecode << R"(,"scriptsig_asm":)";
  write_assembly(input.unlocking_bytecode, family, out_);
  const auto witness = witness_items(input.witness);
  if (!witness.empty())
    (out_ << R"(,"witness":)").list(witness, [&](byte_view item) { out_ << item; });
  out_ << R"(,"is_coinbase":)" << (spender.view.is_coinbase() ? "true" : "false")
       << R"(,"sequence":)" << input.sequence;
  if (spent) {
    const inner_scripts inner = inner_scripts_of(split_output(*spent).locking_bytecode,
                                                 input.unlocking_bytecode, witness, family);
    if (inner.redeem)
      write_assembly(*inner.redeem, family, out_ << R"(,"inner_redeemscript_asm":)");
    if (inner.witness)
      write_assembly(*inner.witness, family, out_ << R"(,"inner_witnessscript_asm":)");
  }
  out_ << "}";
}

void transaction_writer::write_output(const output_view& output) {
  const network& net = chain_.terms().net;
  const byte_view script = split_output(output).locking_bytecode;
  out_ << R"({"scriptpubkey":)" << script << R"(,"scriptpubkey_asm":)";
  write_assembly(script, net.family, out_);
  out_ << R"(,"scriptpubkey_type":")" << type_name(script, net.family) << "\"";
  if (const auto address = script_to_address(script, net))
    out_ << R"(,"scriptpubkey_address":)" << json_string{*address};
  out_ << R"(,"value":)" << output.value;
  write_token_data(output, out_);
  out_ << "}";
}

}  // namespace dovetail::esplora
