#pragma once

#include "messages/chain/transaction.hpp"

namespace dovetail {

/// BIP 141's wtxid, which is the txid if there is no witness. It leaves out Litecoin's MWEB data,
/// as the txid does.
inline hash256 witness_hash(const transaction_view& view) {
  if (!view.has_witness()) return view.txid();
  transaction plain = transaction::copy_of(view);
  plain.is_hogex = false;
  return sha256d(plain.serialize());
}

}  // namespace dovetail
