#include <fmt/format.h>

#include "tools/cli/stream.hpp"

namespace dovetail::cli {
namespace {

void add_block_line(query::reader&, const query::stored_block& block, query::direction,
                    const amount_options& form, std::size_t, std::vector<std::string>& lines) {
  if (!form.json) {
    lines.push_back(fmt::format("{:>8}  {}  {}  {:>12}  {:>10}", block.height, block.hash.hex(),
                                time_text(block.header.timestamp), block.transaction_count,
                                block.size_bytes));
    return;
  }
  json row{{"event", "block"}};
  row.update(query::block_row(block));
  lines.push_back(form.shaped(std::move(row)).dump());
}

void declare_blocks(command root) {
  static const std::string heading = fmt::format("{:>8}  {:64}  {:20}  {:>12}  {:>10}", "height",
                                                 "hash", "time", "transactions", "bytes");
  declare_stream(root.subcommand("blocks", "List the blocks of a node's chain",
                                 {"dovetail blocks --newest-first --limit 10",
                                  "dovetail blocks --from 800000 --follow --json"}),
                 "blocks", {heading, add_block_line});
}

const registration blocks_command{44, declare_blocks};

}  // namespace
}  // namespace dovetail::cli
