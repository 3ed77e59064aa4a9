#pragma once

// The methods that read the store. All throw `failure` and `read_failure`, besides the reader's own
// errors.

#include "messages/electrum/replies.hpp"
#include "messages/electrum/request.hpp"
#include "storage/electrum/script_history.hpp"

namespace dovetail::electrum {

/// Is told how long a list's text will be before that is read, and throws if there is no room.
using room_check = std::function<void(std::size_t bytes)>;

/// Appends the result of any such method.
void write_answer(served_chain& chain, const request& asked, json_text& out,
                  const room_check& make_room);

void write_tip(served_chain& chain, json_text& out);
void write_header_and_height(served_chain& chain, const request& asked, json_text& out);
void write_header(served_chain& chain, const request& asked, json_text& out);
void write_headers(served_chain& chain, const request& asked, json_text& out);

void write_balance(served_chain& chain, const request& asked, json_text& out);
void write_history(served_chain& chain, script_history& script, const request& asked,
                   json_text& out, const room_check& make_room);
void write_unspent(served_chain& chain, const request& asked, json_text& out,
                   const room_check& make_room);
void write_first_use(served_chain& chain, const request& asked, json_text& out);
void write_output(served_chain& chain, const request& asked, json_text& out);

void write_transaction(served_chain& chain, const request& asked, json_text& out);
void write_merkle_proof(served_chain& chain, const request& asked, json_text& out);
void write_transaction_at(served_chain& chain, const request& asked, json_text& out);
void write_transaction_height(served_chain& chain, const request& asked, json_text& out);
void write_transaction_block(served_chain& chain, const request& asked, json_text& out);
/// 0 in the mempool.
std::optional<block_height> height_of_transaction(served_chain& chain, const hash256& txid);

/// `hash` is a transaction's or a proof's. Returns false if it wrote null.
bool write_double_spend_proof(served_chain& chain, const hash256& hash, json_text& out);

}  // namespace dovetail::electrum
