#pragma once

// Every actor. To add one, add a row here and a folder in actors/ that defines make_NAME
// (see actors/shell/setting.hpp).
//
// A `deciding` actor uses nothing but its messages and the time, so it can be replayed; an `edge`
// touches sockets, the store or other actors' lives. The third column says how many run.

// clang-format off
#define DOVETAIL_ACTORS(ROW)                                           \
  ROW(supervisor,      edge,     root,         to_supervisor)          \
  ROW(chain_tracker,   deciding, one,          to_chain_tracker)       \
  ROW(heads_scanner,   deciding, one,          to_scanner)             \
  ROW(tails_scanner,   deciding, one,          to_scanner)             \
  ROW(scheduler,       deciding, one,          to_scheduler)           \
  ROW(block_buffer,    deciding, one,          to_block_buffer)        \
  ROW(mempool_tracker, deciding, one,          to_mempool_tracker)     \
  ROW(monitor,         deciding, one,          to_monitor)             \
  ROW(decoder,         edge,     per_core,     to_decoder)             \
  ROW(store_writer,    edge,     one,          to_store_writer)        \
  ROW(store_reader,    edge,     one,          to_store_reader)        \
  ROW(node_connection, edge,     per_node,     to_node_connection)     \
  ROW(admin,           edge,     one,          to_admin)               \
  ROW(publisher,       edge,     when_watched, to_publisher)           \
  ROW(http,            edge,     when_serving, to_http)                \
  ROW(ledger_builder,  edge,     one,          to_ledger_builder)      \
  ROW(broadcaster,     edge,     one,          to_broadcaster)         \
  ROW(postgres_feed,   edge,     when_feeding, to_postgres_feed)       \
  ROW(electrum,        edge,     for_wallets,  to_electrum)            \
  ROW(fees,            edge,     one,          to_fees)                \
  ROW(node_pruner,     edge,     one,          to_node_pruner)         \
  ROW(webhook,         edge,     for_webhooks, to_webhook)
// clang-format on
