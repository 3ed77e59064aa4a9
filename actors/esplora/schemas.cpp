// The shapes of bodies and answers. A type is written as one of JSON's own, a `Name` from here,
// `[A]` for a list, `{A}` for an object with any keys, `A|B` for either, or `=word` for that very
// string. A key that ends in `?` may be left out.

#include "actors/esplora/openapi.hpp"

namespace dovetail::esplora {
namespace {

constexpr std::string_view scalar_schemas = R"({
  "Hash": {"type": "string", "pattern": "^[0-9a-fA-F]{64}$"},
  "Hex": {"type": "string", "pattern": "^([0-9a-fA-F]{2})*$"},
  "Digits": {"type": "string", "pattern": "^-?[0-9]+$"},
  "Count": {"type": "integer", "minimum": 0},
  "Satoshis": {"type": "integer", "minimum": 0, "format": "int64"},
  "Rate": {"type": "number", "minimum": 0, "description": "Satoshis per virtual byte"},
  "UnixTime": {"type": "integer", "minimum": 0, "description": "Seconds since 1970"},
  "Capability": {"enum": ["none", "mutable", "minting"]},
  "ScriptType": {"enum": ["empty", "op_return", "p2pk", "p2pkh", "p2sh", "p2sh32", "v0_p2wpkh",
    "v0_p2wsh", "v1_p2tr", "anchor", "multisig", "provably_unspendable", "unknown"]}
})";

constexpr std::string_view esplora_shapes = R"({
  "Status": {"confirmed": "boolean", "block_height?": "Count", "block_hash?": "Hash",
    "block_time?": "UnixTime"},
  "Transaction": {"txid": "Hash", "version": "integer", "locktime": "Count", "vin": "[Input]",
    "vout": "[Output]", "size": "Count", "weight": "Count", "fee": "Satoshis", "status": "Status"},
  "Input": {"txid": "Hash", "vout": "Count", "prevout": "Output|null", "scriptsig": "Hex",
    "scriptsig_asm": "string", "witness?": "[Hex]", "is_coinbase": "boolean", "sequence": "Count",
    "inner_redeemscript_asm?": "string", "inner_witnessscript_asm?": "string"},
  "Output": {"scriptpubkey": "Hex", "scriptpubkey_asm": "string", "scriptpubkey_type": "ScriptType",
    "scriptpubkey_address?": "string", "value": "Satoshis", "token_data?": "TokenData"},
  "TokenData": {"amount": "Digits", "category": "Hash", "nft?": "Nft"},
  "Nft": {"capability": "Capability", "commitment": "Hex"},
  "MerkleProof": {"block_height": "Count", "merkle": "[Hash]", "pos": "Count"},
  "Spend": {"spent": "boolean", "txid?": "Hash", "vin?": "Count", "status?": "Status"},
  "PackageResult": {"package_msg": "string", "tx-results": "{object}",
    "replaced-transactions?": "[Hash]"},

  "ScriptTotals": {"address?": "string", "scripthash?": "Hash", "chain_stats": "Stats",
    "mempool_stats": "Stats"},
  "Stats": {"funded_txo_count": "Count", "funded_txo_sum": "Satoshis", "spent_txo_count": "Count",
    "spent_txo_sum": "Satoshis", "tx_count": "Count"},
  "UnspentOutput": {"txid": "Hash", "vout": "Count", "status": "Status", "value": "Satoshis",
    "token_data?": "TokenData"},
  "Change": {"txid": "Hash", "height": "Count", "value": "integer", "time": "UnixTime",
    "tx_position": "Count"},

  "Block": {"id": "Hash", "height": "Count", "version": "integer", "timestamp": "UnixTime",
    "tx_count": "Count", "size": "Count", "weight": "Count", "merkle_root": "Hash",
    "previousblockhash": "Hash|null", "mediantime": "UnixTime", "nonce": "Count", "bits": "Count",
    "difficulty": "number", "extras?": "BlockExtras"},
  "BlockExtras": {"header": "Hex", "coinbaseRaw": "Hex", "coinbaseAddress?": "string",
    "reward": "Satoshis", "totalOutputAmt": "Satoshis", "totalInputs": "Count",
    "totalOutputs": "Count", "segwitTotalTxs": "Count", "virtualSize": "number"},
  "BlockStatus": {"in_best_chain": "boolean", "height": "Count|null", "next_best": "Hash|null"},
  "DifficultyAdjustment": {"progressPercent": "number", "difficultyChange": "number",
    "estimatedRetargetDate": "integer", "remainingBlocks": "Count", "remainingTime": "Count",
    "previousRetarget": "number", "previousTime": "UnixTime", "nextRetargetHeight": "Count",
    "timeAvg": "Count", "timeOffset": "integer", "expectedBlocks": "number"},

  "Mempool": {"count": "Count", "vsize": "Count", "total_fee": "Satoshis",
    "fee_histogram": "[[number]]"},
  "RecentTransaction": {"txid": "Hash", "fee": "Satoshis", "vsize": "Count", "value": "Satoshis"},
  "FeeEstimates": "{Rate}",
  "RecommendedFees": {"fastestFee": "Rate", "halfHourFee": "Rate", "hourFee": "Rate",
    "economyFee": "Rate", "minimumFee": "Rate"},
  "ProjectedBlock": {"blockSize": "Count", "blockVSize": "Count", "nTx": "Count",
    "totalFees": "Satoshis", "medianFee": "Rate", "feeRange": "[Rate]"}
})";

constexpr std::string_view own_shapes = R"({
  "Errors": {"errors": "[Error]"},
  "Error": {"message": "string", "extensions": "ErrorDetails"},
  "ErrorDetails": {"code": "string", "path?": "string"},

  "PaymentsRequest": {"addresses?": "[string]", "scripts?": "[Hex]", "wallet?": "string",
    "gap?": "Count", "through?": "Count", "spends?": "boolean", "from?": "Count", "after?": "string",
    "until?": "string", "confirmations?": "Count", "node?": "string", "follow?": "boolean"},
  "PaymentsLine": "Payment|PaymentSpend|Rewind|Dropped|DoubleSpend|Tip|Errors",
  "Payment": {"event": "=payment", "cursor": "string", "transaction_hash": "Hash",
    "output_index": "Count", "value_satoshis": "Satoshis", "locking_bytecode": "Hex",
    "address": "string|null", "token_category": "Hash|null", "fungible_token_amount": "Digits|null",
    "nonfungible_token_capability": "Capability|null", "nonfungible_token_commitment": "Hex|null",
    "path?": "string|null", "is_change?": "boolean", "is_coinbase": "boolean",
    "is_pegout": "boolean", "height": "Count|null", "block_hash": "Hash|null",
    "timestamp": "UnixTime|null"},
  "PaymentSpend": {"event": "=spend", "cursor": "string", "transaction_hash": "Hash",
    "output_index": "Count", "value_satoshis": "Satoshis", "locking_bytecode": "Hex",
    "address": "string|null", "token_category": "Hash|null", "fungible_token_amount": "Digits|null",
    "nonfungible_token_capability": "Capability|null", "nonfungible_token_commitment": "Hex|null",
    "path?": "string|null", "is_change?": "boolean", "spent_by": "Hash", "input_index": "Count",
    "height": "Count|null", "block_hash": "Hash|null", "timestamp": "UnixTime|null"},
  "Rewind": {"event": "=rewind", "cursor": "string", "height": "integer"},
  "Dropped": {"event": "=dropped", "cursor": "string", "transaction_hash": "Hash",
    "reason": "=replaced|=evicted|=mined", "replaced_by": "Hash|null", "still_paid": "boolean"},
  "DoubleSpend": {"event": "=double_spend", "cursor": "string", "transaction_hash": "Hash"},
  "Tip": {"event": "=tip", "cursor": "string", "height": "integer", "hash": "Hash|null",
    "node": "string", "node_height": "integer", "behind": "boolean", "out_of_touch": "boolean",
    "held_up": "string|null", "watched_from": "integer|null"},

  "WalletRequest": {"wallet": "string|object", "gap?": "Count", "through?": "Count",
    "at?": "Count|string", "node?": "string", "limit?": "Count", "before?": "Hash",
    "unspent_limit?": "Count", "balance_history?": "boolean"},
  "Wallet": {"node_name": "string", "network": "string", "tip_height": "Count|null",
    "complete": "boolean", "missing": "[HeightRange]", "followed": "boolean", "behind": "boolean",
    "out_of_touch": "boolean", "catching_up": "boolean", "tip_age_seconds": "integer|null",
    "at_height": "integer|null", "gap": "Count", "balance_satoshis": "Satoshis",
    "unconfirmed_satoshis": "integer", "immature_satoshis": "Satoshis", "transaction_count": "Count",
    "token_count": "Count", "unspent_output_count": "Count", "chains": "[WalletChain]",
    "tokens": "[WalletToken]", "unspent_outputs": "[WalletOutput]", "history": "[WalletTransaction]",
    "next_before": "Hash|null", "balance_history?": "[WalletBalance]"},
  "HeightRange": {"first_height": "Count", "last_height": "Count"},
  "WalletChain": {"descriptor": "string", "is_change": "boolean", "used_count": "Count",
    "next_index": "Count|null", "next_address": "string|null", "scanned_through": "integer"},
  "WalletToken": {"token_category": "Hash", "fungible_token_amount": "Count|Digits",
    "nonfungible_token_count": "Count"},
  "WalletOutput": {"transaction_hash": "Hash", "output_index": "Count", "value_satoshis": "Satoshis",
    "locking_bytecode": "Hex", "address": "string|null", "token_category": "Hash|null",
    "fungible_token_amount": "Count|Digits|null", "nonfungible_token_capability": "Capability|null",
    "nonfungible_token_commitment": "Hex|null", "height": "Count|null", "is_pegout": "boolean",
    "is_immature": "boolean", "double_spend_proof": "object|null", "path": "string|null",
    "is_change": "boolean"},
  "WalletTransaction": {"transaction_hash": "Hash", "height": "Count|null",
    "timestamp": "UnixTime|null", "received_satoshis": "Satoshis", "sent_satoshis": "Satoshis",
    "fee_satoshis": "Satoshis|null", "fee_paid_satoshis": "Satoshis|null",
    "balance_satoshis": "integer", "double_spend_proof": "object|null"},
  "WalletBalance": {"height": "Count|null", "timestamp": "UnixTime|null",
    "balance_satoshis": "integer"}
})";

nlohmann::json object_schema(const nlohmann::json& shape) {
  nlohmann::json schema{{"type", "object"}};
  for (const auto& [key, type] : shape.items()) {
    const std::string name = key.substr(0, key.find('?'));
    schema["properties"][name] = schema_of(type.get<std::string>());
    if (name == key) schema["required"].push_back(name);
  }
  return schema;
}

}  // namespace

nlohmann::json schema_of(std::string_view type) {
  const std::string_view inner = type.substr(1, type.size() - 2);
  if (type.front() == '[') return {{"type", "array"}, {"items", schema_of(inner)}};
  if (type.front() == '{') return {{"type", "object"}, {"additionalProperties", schema_of(inner)}};
  if (const std::size_t bar = type.rfind('|'); bar != type.npos) {
    nlohmann::json choices = schema_of(type.substr(0, bar));
    if (!choices.contains("anyOf")) choices = {{"anyOf", nlohmann::json::array({choices})}};
    choices["anyOf"].push_back(schema_of(type.substr(bar + 1)));
    return choices;
  }
  if (type.front() == '=') return {{"const", type.substr(1)}};
  if (type.front() >= 'a') return {{"type", type}};
  return {{"$ref", "#/components/schemas/" + std::string{type}}};
}

nlohmann::json named_schemas() {
  auto all = nlohmann::json::parse(scalar_schemas);
  for (const std::string_view text : {esplora_shapes, own_shapes}) {
    const auto shapes = nlohmann::json::parse(text);
    for (const auto& [name, shape] : shapes.items())
      all[name] = shape.is_string() ? schema_of(shape.get<std::string>()) : object_schema(shape);
  }
  return all;
}

}  // namespace dovetail::esplora
