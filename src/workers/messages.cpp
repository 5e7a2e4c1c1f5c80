#include "workers/messages.hpp"

#include <cstring>

#include "build/compile.hpp"
#include "device/module.hpp"
#include "ledger/io.hpp"
#include "support/error.hpp"
#include "support/utf8.hpp"

namespace convcheck {
namespace {

// A path need not be UTF-8, and must arrive as it is.
Json path_json(const std::string& path) {
  return is_utf8(path) ? Json(path) : Json(std::vector<char>(path.begin(), path.end()));
}

std::string path_from(const Json& json) {
  if (json.is_string()) return json;
  const auto bytes = json.get<std::vector<char>>();
  return {bytes.begin(), bytes.end()};
}

Message message_from(const Json& json) try {
  Message message{json.at("tag"), json.at("text"), json.at("jobs"), json.at("position"),
                  json.at("seconds")};
  if (json.contains("row")) message.row = row_from_json(json["row"].get<std::string>());
  if (json.contains("files")) {
    FileStates& files = message.files.emplace();
    for (const Json& file : json["files"]) files[path_from(file.at(0))] = file.at(1);
  }
  for (const Json& device : json.at("devices"))
    message.devices.push_back(device_from_json(device.get<std::string>()));
  return message;
} catch (const std::exception&) {
  return {};  // A subject may write to any descriptor of its process.
}

}  // namespace

void send(const Channel& channel, const Message& message) {
  Json json{{"tag", message.tag},         {"text", message.text},
            {"jobs", message.jobs},       {"position", message.position},
            {"seconds", message.seconds}, {"devices", Json::array()}};
  if (message.row) json["row"] = row_to_json(*message.row);
  if (message.files) {
    Json& files = json["files"] = Json::array();
    for (const auto& [path, state] : *message.files)
      files.push_back(Json::array({path_json(path), state}));
  }
  for (const DeviceEntry& device : message.devices)
    json["devices"].push_back(device_to_json(device));
  channel.send(json);
}

std::optional<Message> take(Channel& channel) {
  const std::optional<Json> json = channel.take();
  return json ? std::optional(message_from(*json)) : std::nullopt;
}

std::optional<Message> receive(Channel& channel) {
  const std::optional<Json> json = channel.receive();
  return json ? std::optional(message_from(*json)) : std::nullopt;
}

bool attempt(const Channel& channel, const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const BuildError& error) {
    const bool is_full = std::strstr(error.what(), std::strerror(ENOSPC)) != nullptr;
    send(channel, {is_full ? Tag::no_scratch : Tag::build_failed, error.what()});
  } catch (const InputError& error) {
    send(channel,
         {Tag::no_scratch, error.what()});  // The files that a worker writes are all there.
  } catch (const SubjectFault& error) {
    send(channel, {Tag::build_failed, error.what()});
  } catch (const std::runtime_error& error) {
    send(channel, {Tag::unavailable, error.what()});
  }
  return false;
}

}  // namespace convcheck
