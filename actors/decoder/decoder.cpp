#include "actors/decoder/decoder.hpp"

#include "actors/shell/setting.hpp"
#include "storage/write/prepared_block.hpp"

namespace dovetail {

void decoder::receive(const message& body, turn& current) { dispatch(*this, body, current); }

void decoder::handle(const msg::decode_blocks& batch, turn& current) {
  msg::save_blocks decoded{batch.urgent};
  msg::decoding_done done{batch.batch};
  decoded.blocks.reserve(batch.blocks.size());
  for (const auto& block : batch.blocks) {
    try {
      decoded.blocks.push_back(
          {block.block,
           block.size,
           {storage::prepare_block(block.raw, block.block.height, block.checksum)}});
      ++blocks_;
      bytes_ += block.size;
    } catch (const decode_error& problem) {
      done.rejected.push_back({block.block.hash, problem.what()});
      ++rejected_;
    }
  }
  if (!decoded.blocks.empty()) current.send(to::store_writer, std::move(decoded));
  current.send(to::block_buffer, std::move(done));
}

nlohmann::json decoder::state() const {
  return {{"blocks_decoded", blocks_}, {"bytes_decoded", bytes_}, {"blocks_rejected", rejected_}};
}

std::unique_ptr<actor_logic> make_decoder(const actor_setting& /*setting*/) {
  return std::make_unique<decoder>();
}

}  // namespace dovetail
