#include "storage/graphql/model/entities.hpp"

namespace dovetail::graphql {
namespace {

/// Makes the rows of one authchain.
using chain_rows = bool (*)(const lookup&, const shared_transaction& base, const authchain&,
                            const row_visitor&);

bool head_row(const lookup&, const shared_transaction& base, const authchain& chain,
              const row_visitor& visit) {
  auto head = row::of({to_cell(chain.back()), to_cell(chain.size()), to_cell(true)});
  head.transaction = base;
  return visit(head);
}

bool migration_rows(const lookup& asked, const shared_transaction& base, const authchain& chain,
                    const row_visitor& visit) {
  for (std::size_t step = 0; step < chain.size(); ++step) {
    const auto index = asked.descending ? chain.size() - 1 - step : step;
    auto migration = row::of({to_cell(chain[index]), to_cell(chain.back()), to_cell(index)});
    migration.transaction = base;
    if (!visit(migration)) return false;
  }
  return true;
}

/// The keys, if there are any, are the base and perhaps the head.
template <chain_rows rows>
bool find_authchains(const lookup& asked, const row_visitor& visit) {
  const auto from = [&](const shared_transaction& base) {
    if (!base || base->view.outputs().empty()) return true;
    const auto rivals = asked.store.authchains(base->hash);
    return std::ranges::all_of(*rivals, [&](const authchain& chain) {
      const bool wanted = asked.keys.size() < 2 || hash_of(asked.keys[1]) == chain.back();
      return !wanted || rows(asked, base, chain, visit);
    });
  };
  return asked.keys.empty() ? each_transaction(asked, from)
                            : from(asked.store.transaction(asked.keys[0]));
}

relation to_base() {
  return {
      .name = "base", .type = "transaction!", .on = {{"transaction_hash", "hash"}}, .hidden = true};
}

entity authchain_entity() {
  constexpr auto always = unsaved_blocks::matter;
  return {
      .name = "authchain_view",
      .description =
          "The spends of output 0, followed from a base to the authhead. There is a "
          "row for each head that nodes disagree on, the longest first.",
      .rows_max = 100,
      .key = {"transaction_internal_id", "authhead_transaction_hash"},
      .columns = {{"authhead_transaction_hash", scalar::bytea},
                  {"authchain_length", scalar::integer},
                  {"unspent_authhead", scalar::boolean},
                  id_column("transaction_internal_id", "base", read_transaction_id),
                  hidden("transaction_hash", scalar::bytea, read_transaction_hash)},
      .relations = {to_base(),
                    {"authhead", "transaction", {{"authhead_transaction_hash", "hash"}}},
                    {"migrations",
                     "[authchain_migrations_view!]!",
                     {{"transaction_hash", "transaction_hash"},
                      {"authhead_transaction_hash", "authhead_transaction_hash"}}}},
      .accesses =
          {{{"transaction_hash"}, 1, always, find_authchains<head_row>},
           {{}, chain_transactions, always, find_authchains<head_row>, "transaction_internal_id"}},
      .is_view = true,
  };
}

entity migration_entity() {
  constexpr auto always = unsaved_blocks::matter;
  constexpr auto find = find_authchains<migration_rows>;
  return {
      .name = "authchain_migrations_view",
      .description = "One transaction of an authchain. The base is migration 0.",
      .key = {"authbase_internal_id", "authhead_transaction_hash", "migration_index"},
      .columns = {hidden("migration_hash", scalar::bytea),
                  hidden("authhead_transaction_hash", scalar::bytea),
                  {"migration_index"},
                  id_column("authbase_internal_id", "base", read_transaction_id),
                  id_column("migration_transaction_internal_id", "transaction", read_id_by_hash<0>),
                  hidden("transaction_hash", scalar::bytea, read_transaction_hash)},
      .relations = {to_base(), {"transaction", "[transaction!]", {{"migration_hash", "hash"}}}},
      .accesses =
          {{{"transaction_hash", "authhead_transaction_hash"}, 10, always, find, "migration_index"},
           {{"transaction_hash"}, 20, always, find},
           {{}, 10 * chain_transactions, always, find, "authbase_internal_id"}},
      .is_view = true,
  };
}

}  // namespace

std::vector<entity> authchain_entities() { return {authchain_entity(), migration_entity()}; }

}  // namespace dovetail::graphql
