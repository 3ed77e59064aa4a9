#include "storage/read/double_spends.hpp"

#include <unordered_set>

#include "storage/core/database.hpp"
#include "storage/core/node_reader.hpp"

namespace dovetail::query {
namespace {

std::optional<proof_record> find_proof(reader& source, node_id node, const std::string& column,
                                       const hash256& hash) {
  if (source.connection().format() == 1) return {};
  auto row = source.connection().query(
      "SELECT proof_hash, proof, contested_transaction_hash, outpoint_transaction_hash,"
      " outpoint_index, received_at FROM double_spend_proof WHERE node_internal_id = ? AND " +
          column + " = ?",
      node, hash);
  if (!row.step()) return {};
  return proof_record{row.hash(0),
                      to_bytes(row.blob(1)),
                      row.hash(2),
                      {row.hash(3), static_cast<std::uint32_t>(row.integer(4))},
                      std::string{row.text(5)}};
}

}  // namespace

std::optional<proof_record> proof_against(reader& source, node_id node, const hash256& txid) {
  source.looked_at().add(key_of_hash(txid));
  return find_proof(source, node, "transaction_hash", txid);
}

std::optional<proof_record> proof_with_hash(reader& source, node_id node, const hash256& hash) {
  source.looked_at().mempools = true;
  return find_proof(source, node, "proof_hash", hash);
}

std::vector<hash256> transactions_with_proofs(reader& source, node_id node) {
  source.looked_at().mempools = true;
  std::vector<hash256> txids;
  if (source.connection().format() == 1) return txids;
  auto row = source.connection().query(
      "SELECT transaction_hash FROM double_spend_proof WHERE node_internal_id = ?", node);
  while (row.step()) txids.push_back(row.hash(0));
  return txids;
}

std::vector<hash256> mempool_descendants(node_view& view, const hash256& txid) {
  std::vector<hash256> family{txid};
  std::unordered_set<hash256> seen{txid};
  for (std::size_t next = 0; next < family.size(); ++next) {
    const hash256 parent = family[next];
    for (const transaction_id id : view.source().spending(parent, std::nullopt)) {
      const auto child = id >= first_mempool_id ? view.load(id) : std::nullopt;
      if (!child || child->view.inputs_spending(parent, std::nullopt).empty()) continue;
      if (seen.insert(child->hash).second) family.push_back(child->hash);
    }
  }
  return family;
}

}  // namespace dovetail::query
