#include <fmt/format.h>

#include "storage/read/account/amount_sum.hpp"
#include "tools/cli/stream.hpp"

namespace dovetail::cli {
namespace {

std::string transaction_line(const query::stored_block& block, std::int64_t index,
                             const transaction_view& transaction, const amount_options& form) {
  if (!form.json) {
    query::amount_sum value;
    for (const auto& output : transaction.outputs()) value += output.value;
    return fmt::format("{:>8}  {:>7}  {}  {:>6}  {:>7}  {:>7}  {:>16}", block.height, index,
                       transaction.txid().hex(), transaction.inputs().size(),
                       transaction.outputs().size(), transaction.raw().size(), value.value);
  }
  json row{{"event", "transaction"}};
  row.update(query::transaction_row(transaction.txid(), transaction));
  row["height"] = block.height;
  row["block_hash"] = block.hash.hex();
  row["transaction_index"] = index;
  return form.shaped(std::move(row)).dump();
}

void add_transaction_lines(query::reader& source, const query::stored_block& block,
                           query::direction way, const amount_options& form, std::size_t count_max,
                           std::vector<std::string>& lines) {
  transaction_view transaction;
  source.scan(block.transactions(), way, [&](query::transaction_id id, byte_view raw) {
    transaction.parse(raw);
    lines.push_back(transaction_line(block, id - block.first_transaction, transaction, form));
    return lines.size() < count_max;
  });
}

void declare_transactions(command root) {
  static const std::string heading =
      fmt::format("{:>8}  {:>7}  {:64}  {:>6}  {:>7}  {:>7}  {:>16}", "height", "index", "txid",
                  "inputs", "outputs", "bytes", "satoshis");
  declare_stream(root.subcommand("transactions", "List the transactions of a node's chain",
                                 {"dovetail transactions --from 170 --to 200",
                                  "dovetail transactions --newest-first --limit 20 --json"}),
                 "transactions", {heading, add_transaction_lines});
}

const registration transactions_command{45, declare_transactions};

}  // namespace
}  // namespace dovetail::cli
