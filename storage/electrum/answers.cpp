#include "storage/electrum/answers.hpp"

#include "storage/read/double_spends.hpp"

namespace dovetail::electrum {

void write_answer(served_chain& chain, const request& asked, json_text& out,
                  const room_check& make_room) {
  switch (asked.method->action) {
    case action::tip:
      return write_tip(chain, out);
    case action::header_and_height:
      return write_header_and_height(chain, asked, out);
    case action::header:
      return write_header(chain, asked, out);
    case action::headers:
      return write_headers(chain, asked, out);
    case action::balance:
      return write_balance(chain, asked, out);
    case action::history:
    case action::mempool_history: {
      script_history script{chain, asked.hash};
      return write_history(chain, script, asked, out, make_room);
    }
    case action::unspent:
      return write_unspent(chain, asked, out, make_room);
    case action::status:
      out << script_history{chain, asked.hash}.status(nullptr).text;
      return;
    case action::first_use:
      return write_first_use(chain, asked, out);
    case action::output:
      return write_output(chain, asked, out);
    case action::transaction:
      return write_transaction(chain, asked, out);
    case action::merkle_proof:
      return write_merkle_proof(chain, asked, out);
    case action::transaction_at:
      return write_transaction_at(chain, asked, out);
    case action::transaction_height:
      return write_transaction_height(chain, asked, out);
    case action::transaction_block:
      return write_transaction_block(chain, asked, out);
    case action::double_spend_proof:
      write_double_spend_proof(chain, asked.hash, out);
      return;
    case action::double_spend_list:
      out << query::transactions_with_proofs(chain.source(), chain.terms().node);
      return;
    default:
      throw std::logic_error{asked.method->name + " does not read the store"};
  }
}

}  // namespace dovetail::electrum
