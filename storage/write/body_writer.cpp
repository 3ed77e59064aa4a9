#include "storage/write/body_writer.hpp"

namespace dovetail::storage {

body_writer::body_writer(database& connection, existing_rows existing)
    : connection_{connection},
      existing_{existing},
      extent_rows_{connection,
                   existing == existing_rows::replaced ? "REPLACE INTO block_extent"
                                                       : "INSERT OR FAIL INTO block_extent",
                   6},
      piece_rows_{connection, "INSERT OR FAIL INTO block_piece", 2} {}

void body_writer::add(const prepared_block& block, const block_place& place) {
  if (existing_ == existing_rows::replaced) {
    connection_.run("DELETE FROM block_piece WHERE id >= ? AND id < ?",
                    piece_id(place.first_transaction, 0), piece_id(place.first_transaction + 1, 0));
  }
  const std::int64_t size = std::ssize(*block.raw);
  const body_form form = block.compressed.empty() ? body_form::plain : body_form::compressed;
  extent_rows_.add(place.first_transaction, place.transaction_count, place.id, size,
                   extent_checksum(place, size, form), form == body_form::compressed ? 1 : 0);
  cut_into_pieces(place, block.body(), block.compressed, piece_,
                  [&](std::int64_t id) { piece_rows_.add(id, row_inserter::swapped{piece_}); });
}

void body_writer::flush() {
  extent_rows_.flush();
  piece_rows_.flush();
}

void body_writer::discard() {
  extent_rows_.discard();
  piece_rows_.discard();
}

}  // namespace dovetail::storage
