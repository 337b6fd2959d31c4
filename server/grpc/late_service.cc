#include "server/grpc/late_service.h"

#include <grpcpp/impl/server_builder_option.h>
#include <grpcpp/impl/server_builder_plugin.h>
#include <grpcpp/impl/server_initializer.h>
#include <grpcpp/server_builder.h>

#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace tensord::server {
namespace {

class LateService final : public grpc::ServerBuilderPlugin {
 public:
  explicit LateService(std::shared_ptr<grpc::Service> service) : service_(std::move(service)) {}

  std::string name() override { return "late service"; }
  void InitServer(grpc::ServerInitializer* server) override {
    if (!server->RegisterService(service_)) throw std::logic_error("a method is registered twice");
  }
  void Finish(grpc::ServerInitializer* /*server*/) override {}
  void ChangeArguments(const std::string& /*name*/, void* /*value*/) override {}

 private:
  std::shared_ptr<grpc::Service> service_;
};

class PluginOption final : public grpc::ServerBuilderOption {
 public:
  explicit PluginOption(std::unique_ptr<grpc::ServerBuilderPlugin> plugin) : plugin_(std::move(plugin)) {}

  void UpdateArguments(grpc::ChannelArguments* /*arguments*/) override {}
  void UpdatePlugins(std::vector<std::unique_ptr<grpc::ServerBuilderPlugin>>* plugins) override {
    plugins->push_back(std::move(plugin_));
  }

 private:
  std::unique_ptr<grpc::ServerBuilderPlugin> plugin_;
};

}  // namespace

void RegisterLate(grpc::ServerBuilder& builder, std::shared_ptr<grpc::Service> service) {
  builder.SetOption(std::make_unique<PluginOption>(std::make_unique<LateService>(std::move(service))));
}

}  // namespace tensord::server
