#pragma once

// One script as the wallets' protocols show it.

#include "messages/json_text.hpp"
#include "storage/follow/served_chain.hpp"
#include "storage/read/account/account.hpp"

namespace dovetail {

/// Electrum and Esplora name a script by its hash. They give no history to the genesis block, nor
/// to scripts that start with OP_RETURN.
class served_script {
public:
  /// Throws as `served_chain::need_history` does.
  served_script(served_chain& chain, const hash256& script_hash);

  const query::account& account() const { return account_; }
  /// It starts with OP_RETURN, so its account is not to be shown.
  bool is_data() const { return is_data_; }

private:
  query::account account_;
  bool is_data_ = false;
};

/// Adds `token_data` to an object, if the output holds tokens.
void write_token_data(const output_view& output, json_text& out);

}  // namespace dovetail
