#include "server/config/options.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <cctype>
#include <charconv>
#include <cstdlib>
#include <functional>
#include <limits>
#include <map>
#include <set>
#include <span>
#include <vector>

#include "core/base/error.h"
#include "core/base/text.h"
#include "server/process/machine_limits.h"
#include "server/stores/postgres_database.h"
#include "server/stores/postgres_url.h"

namespace tensord::server {
namespace {

constexpr int kUsageError = 2;
constexpr int kMostThreads = 1024;
constexpr int kMostPlaces = 100'000;

template <class Integer = std::int64_t>
Integer ParseCount(std::string_view text, Integer most = std::numeric_limits<Integer>::max()) {
  Integer count = 0;
  const auto [rest, error] = std::from_chars(text.begin(), text.end(), count);
  if (error == std::errc() && rest == text.end() && count >= 1 && count <= most) return count;
  throw core::InvalidArgument("{} is not a whole number from 1 to {}", core::Quoted(text), most);
}

// One tenant's share of a server's places.
int ParseShare(std::string_view text, int places, const AccessOptions& access) {
  if (!text.empty()) return ParseCount(text, kMostPlaces);
  return access.authenticates() ? std::max(places / 2, 1) : places;
}

std::chrono::milliseconds ParsePositiveDuration(std::string_view text) {
  if (const std::chrono::milliseconds duration = ParseDuration(text); duration.count() > 0) return duration;
  throw core::InvalidArgument("{} is too short; write at least 1ms", core::Quoted(text));
}

int ParseMessageSize(std::string_view text) {
  const std::int64_t bytes = ParseBytes(text);
  if (bytes <= std::numeric_limits<int>::max()) return static_cast<int>(bytes);
  throw core::InvalidArgument("{} is too large; Protocol Buffers need messages under 2GiB", core::Quoted(text));
}

// The position of `text` among `choices`.
std::size_t ParseChoice(std::string_view text, const std::vector<std::string>& choices) {
  const auto found = std::ranges::find(choices, text);
  if (found != choices.end()) return found - choices.begin();
  throw core::InvalidArgument("{} is not one of: {}", core::Quoted(text), CLI::detail::join(choices, ", "));
}

bool ParseSwitch(std::string_view text) { return ParseChoice(text, {"false", "true", "0", "1"}) % 2 == 1; }

// The text is not repeated, since a database's address may hold a password.
std::string CheckedStore(const std::string& text) {
  if (IsPostgresUrl(text)) {
    DescribePostgresUrl(text);
  } else if (text != "sqlite" && text != "memory") {
    throw core::InvalidArgument("use sqlite or memory, or a URL that starts with postgresql://");
  }
  return text;
}

int ParseConnections(std::string_view text) {
  if (const int count = ParseCount(text, kMostPlaces); count >= kFewestPostgresConnections) return count;
  throw core::InvalidArgument("{} is too few; allow at least {}", core::Quoted(text), kFewestPostgresConnections);
}

struct Flag {
  std::string name;
  std::string value_name;  // Empty for a switch, which is true when it is given alone.
  std::string default_value;
  std::string help;
  std::function<void(Options&, const std::string&)> apply;  // Throws core::Error.
  bool inherits = true;                                     // Whether its environment variable counts.

  std::string EnvironmentVariable() const {
    std::string variable = "TENSORD_" + name;
    for (char& c : variable) c = c == '-' ? '_' : static_cast<char>(std::toupper(c));
    return variable;
  }
};

// They are applied in this order, so a flag may depend on those before it.
std::vector<Flag> Flags(const CgroupLimits& cgroup) {
  using Text = const std::string&;
  return {
      {"private", "", "false", "Serve only the program that starts the server, and end with it",
       [](Options& o, Text text) { o.is_private = ParseSwitch(text); }},
      {"listen", "HOST:PORT", "127.0.0.1:50051",
       "Where to serve gRPC; port 0 picks a free one, and unix:PATH is a socket",
       [](Options& o, Text text) {
         if (!o.is_private) {
           o.listen = ParseGrpcAddress(text);
         } else if (!text.empty()) {
           throw core::InvalidArgument("a server with --private picks its own address");
         }
       }},
      {"metrics-listen", "HOST:PORT", "127.0.0.1:9464",
       "Where to serve /metrics, /healthz and /readyz; empty for nowhere",
       [](Options& o, Text text) {
         if (!text.empty()) o.metrics_listen = ParseAddress(text);
       }},
      {"threads", "N", std::to_string(DefaultThreads(cgroup, std::min(AvailableCpus(), kMostThreads))),
       "How many threads may compute at once",
       [](Options& o, Text text) { o.threads = ParseCount(text, kMostThreads); }},
      {"memory-limit", "SIZE", fmt::format("{}MiB", DefaultMemoryLimit(cgroup, PhysicalMemory()) >> 20),
       "The most memory that tensors, graphs, plans and messages may hold",
       [](Options& o, Text text) { o.memory_limit = ParseBytes(text); }},
      {"tenant-memory-limit", "SIZE", "", "A tenant's part of that. Default: half with authentication, else all",
       [](Options& o, Text text) {
         if (!text.empty()) o.tenant_memory_limit = ParseBytes(text);
       }},
      {"session-memory-limit", "SIZE", "", "A session's part of its tenant's. Default: all",
       [](Options& o, Text text) {
         if (!text.empty()) o.session_memory_limit = ParseBytes(text);
       }},
      {"max-tenant-sessions", "N", "100000", "The most sessions that a tenant may have",
       [](Options& o, Text text) { o.most_holdings.sessions = ParseCount(text); }},
      {"max-tenant-names", "N", "10000000", "The most names that a tenant's sessions may have",
       [](Options& o, Text text) { o.most_holdings.names = ParseCount(text); }},
      {"max-tenant-stored-size", "SIZE", "256GiB", "The most that a tenant's sessions may store",
       [](Options& o, Text text) { o.most_holdings.bytes = ParseBytes(text); }},
      {"max-text-length", "SIZE", std::to_string(core::GraphLimits().text_length), "The longest expression",
       [](Options& o, Text text) { o.graph_limits.text_length = ParseBytes(text); }},
      {"max-nodes", "N", std::to_string(core::GraphLimits().nodes),
       "The most op calls that one call may make or evaluate",
       [](Options& o, Text text) { o.graph_limits.nodes = ParseCount(text); }},
      {"max-plans", "N", "1024", "The most compiled plans to keep",
       [](Options& o, Text text) { o.max_plans = ParseCount(text); }},
      {"kernels", "BUILD", "auto", "auto for the best that this CPU runs, or baseline, avx2 or avx512",
       [](Options& o, Text text) {
         ParseChoice(text, {"auto", "baseline", "avx2", "avx512"});
         o.kernels = text;
       }},
      {"max-message-size", "SIZE", "256MiB", "The largest request",
       [](Options& o, Text text) { o.max_message_size = ParseMessageSize(text); }},
      {"max-call-time", "DURATION", "1h",
       "How long a call, or one message of a CallStream, may run or wait for its client",
       [](Options& o, Text text) { o.max_call_time = ParsePositiveDuration(text); }},
      {"keepalive-time", "DURATION", "30s", "How long a client may be silent before a ping, and then take to answer it",
       [](Options& o, Text text) { o.keepalive_time = ParsePositiveDuration(text); }},
      {"shutdown-delay", "DURATION", "0s", "How long to go on taking calls, though unready, after SIGTERM",
       [](Options& o, Text text) { o.shutdown_delay = ParseDuration(text); }},
      {"shutdown-grace", "DURATION", "20s", "How long running calls may take to finish after SIGTERM",
       [](Options& o, Text text) { o.shutdown_grace = ParseDuration(text); }},
      {"log-level", "LEVEL", "info", "debug, info, warning or error",
       [](Options& o, Text text) {
         o.log_level = static_cast<LogLevel>(ParseChoice(text, {"debug", "info", "warning", "error"}));
       }},
      {"log-format", "FORMAT", "text", "text, or json for one object per line",
       [](Options& o, Text text) { o.log_format = static_cast<LogFormat>(ParseChoice(text, {"text", "json"})); }},
      {"tls-cert", "FILE", "", "The server's certificate chain, in PEM form; turns TLS on",
       [](Options& o, Text text) { o.access.tls_cert = text; }},
      {"tls-key", "FILE", "", "The private key of --tls-cert", [](Options& o, Text text) { o.access.tls_key = text; }},
      {"tls-client-ca", "FILE", "", "The authorities whose client certificates name a tenant (CN) and a role (OU)",
       [](Options& o, Text text) { o.access.tls_client_ca = text; }},
      {"tokens-file", "FILE", "", "Bearer tokens, as lines of TOKEN TENANT ROLE",
       [](Options& o, Text text) { o.access.tokens_file = text; }},
      {"allow-insecure", "", "false", "Listen beyond loopback without both TLS and authentication",
       [](Options& o, Text text) { o.access.allow_insecure = ParseSwitch(text); }},
      {"max-calls", "N", "512", "How many unary calls may be running or queued",
       [](Options& o, Text text) { o.calls.server = ParseCount(text, kMostPlaces); }},
      {"max-tenant-calls", "N", "", "A tenant's part of those. Default: half with authentication, else all",
       [](Options& o, Text text) { o.calls.tenant = ParseShare(text, o.calls.server, o.access); }},
      {"max-streams", "N", "512", "How many streaming calls may be open",
       [](Options& o, Text text) { o.streams.server = ParseCount(text, kMostPlaces); }},
      {"max-tenant-streams", "N", "", "A tenant's part of those. Default: half with authentication, else all",
       [](Options& o, Text text) { o.streams.tenant = ParseShare(text, o.streams.server, o.access); }},
      {"store", "STORE", "sqlite",
       "Where sessions are kept: sqlite, in --data-dir; a postgresql:// URL, which servers may share; or memory",
       [](Options& o, Text text) { o.store = CheckedStore(text); }},
      {"store-connections", "N", "24", "The most connections to PostgreSQL; half of them serve writes to sessions",
       [](Options& o, Text text) { o.store_connections = ParseConnections(text); }},
      {"import-from", "DIR", "", "Copy the sqlite store in that folder into the PostgreSQL of --store, and exit",
       [](Options& o, Text text) {
         if (!text.empty() && !IsPostgresUrl(o.store)) throw core::InvalidArgument("it needs --store=postgresql://...");
         o.import_from = text;
       }},
      {"data-dir", "DIR", "tensord-data", "The folder of the sqlite store; it is made if need be",
       [](Options& o, Text text) {
         if (text.empty()) throw core::InvalidArgument("name a folder, or use --store=memory to keep nothing");
         o.data_dir = text;
       }},
      {"unload-after", "DURATION", "10m", "How long a stored session may be idle before it leaves memory",
       [](Options& o, Text text) { o.unload_after = ParseDuration(text); }},
      {"model-dir", "DIR", "",
       "A folder of models to serve: NAME.keras or NAME/VERSION/model.keras, or the same with .tensord",
       [](Options& o, Text text) { o.model_dir = text; }},
      {"model-poll-interval", "DURATION", "1s", "How often to look for changes in --model-dir",
       [](Options& o, Text text) { o.model_poll_interval = ParsePositiveDuration(text); }},
  };
}

// A private server stands in for a library, so nothing but the machine limits it.
void UsePrivateDefaults(const CgroupLimits& cgroup, std::vector<Flag>& flags) {
  const std::map<std::string, std::string> defaults{
      {"listen", ""},
      {"metrics-listen", ""},
      {"store", "memory"},
      {"log-level", "warning"},
      {"memory-limit", std::to_string(AvailableMemory(cgroup, PhysicalMemory()))},
      {"max-tenant-stored-size", "1024TiB"},
      {"max-message-size", std::to_string(std::numeric_limits<int>::max())},
      {"max-call-time", "8760h"},
      {"keepalive-time", "8760h"},
      {"shutdown-grace", "0s"},
  };
  // The other variables are there for other servers, or for clients.
  const std::set<std::string> inherited{"threads", "memory-limit", "kernels", "log-level"};
  for (Flag& flag : flags) {
    if (const auto found = defaults.find(flag.name); found != defaults.end()) flag.default_value = found->second;
    flag.inherits = inherited.contains(flag.name);
  }
}

// The arguments as CLI11 wants them: last first, and with `--flag=` spelled so that it does not swallow the next one.
std::vector<std::string> ArgumentsForCli11(std::span<const char* const> argv) {
  std::vector<std::string> arguments;
  for (const std::string_view argument : argv.subspan(1)) {
    const bool empty_value = argument.starts_with("--") && argument.find('=') == argument.size() - 1;
    arguments.emplace_back(argument.substr(0, argument.size() - (empty_value ? 1 : 0)));
    if (empty_value) arguments.emplace_back();
  }
  std::ranges::reverse(arguments);
  return arguments;
}

// CLI11's own support for the environment takes an empty variable for an absent one, and cannot say which was at fault.
void Apply(const Flag& flag, const CLI::Option& option, Options& options) {
  const std::string variable = flag.EnvironmentVariable();
  const char* const inherited = option.empty() && flag.inherits ? std::getenv(variable.c_str()) : nullptr;
  const std::string text = option.empty() ? flag.default_value : option.as<std::string>();
  try {
    flag.apply(options, inherited != nullptr ? inherited : text);
  } catch (const core::Error& error) {
    throw CLI::ValidationError(inherited != nullptr ? variable : option.get_name(), error.what());
  }
}

}  // namespace

std::variant<Options, Exit> ParseOptions(int argc, const char* const* argv) {
  CLI::App app("tensord: the Keras backend as a gRPC service.", "tensord");
  app.footer("Each flag is also an environment variable: --memory-limit is TENSORD_MEMORY_LIMIT.");
  app.set_version_flag("--version", "tensord " TENSORD_VERSION);
  app.get_formatter()->column_width(44);

  const CgroupLimits cgroup = ReadCgroupLimits();
  std::vector<Flag> flags = Flags(cgroup);
  for (const Flag& flag : flags) {
    CLI::Option* option = flag.value_name.empty() ? app.add_flag("--" + flag.name) : app.add_option("--" + flag.name);
    option->description(flag.help)->type_name(flag.value_name)->default_str(flag.default_value)->take_last();
  }

  try {
    app.parse(ArgumentsForCli11({argv, static_cast<std::size_t>(argc)}));
    Options options;
    const auto apply = [&](const Flag& flag) { Apply(flag, *app.get_option("--" + flag.name), options); };
    apply(flags.front());
    if (options.is_private) UsePrivateDefaults(cgroup, flags);
    std::ranges::for_each(std::span(flags).subspan(1), apply);
    // A Unix socket has no host, and reaches no farther than loopback.
    const std::string host = options.listen.host.empty() ? "localhost" : options.listen.host;
    if (options.import_from.empty()) CheckAccessOptions(options.access, host);  // Or nothing listens.
    return options;
  } catch (const CLI::ParseError& error) {
    return Exit{app.exit(error) == 0 ? EXIT_SUCCESS : kUsageError};
  } catch (const core::Error& error) {
    app.exit(CLI::ValidationError(error.what()));
    return Exit{kUsageError};
  }
}

}  // namespace tensord::server
