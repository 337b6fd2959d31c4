#include "server/stores/schema.h"

#include "core/base/error.h"

namespace tensord::server {
namespace {

// Formats 1 and 2, which differ only in what records may say. Times are milliseconds since 1970, and durations
// nanoseconds.
constexpr std::string_view kSchema = R"sql(
CREATE TABLE tensord_format (version BIGINT NOT NULL, written_by {bytes} NOT NULL);
INSERT INTO tensord_format VALUES (0, '');

CREATE TABLE sessions (
  id {serial_key},
  tenant {bytes} NOT NULL,
  name {bytes} NOT NULL,
  request_id {bytes} NOT NULL,
  idle_timeout BIGINT,
  expires BIGINT,
  version BIGINT NOT NULL DEFAULT 0,
  generation BIGINT NOT NULL,
  names BIGINT NOT NULL DEFAULT 0,
  variables BIGINT NOT NULL DEFAULT 0,
  variable_bytes BIGINT NOT NULL DEFAULT 0,
  files BIGINT NOT NULL DEFAULT 0,
  file_bytes BIGINT NOT NULL DEFAULT 0,
  stored_bytes BIGINT NOT NULL DEFAULT 0,
  UNIQUE (tenant, name));
CREATE INDEX sessions_by_expiry ON sessions (expires) WHERE expires IS NOT NULL;

-- The sums over each tenant's sessions.
CREATE TABLE tenants (
  tenant {bytes} PRIMARY KEY,
  sessions BIGINT NOT NULL,
  names BIGINT NOT NULL,
  stored_bytes BIGINT NOT NULL);

CREATE TABLE records (
  session BIGINT NOT NULL,
  kind BIGINT NOT NULL,
  key {bytes} NOT NULL,
  checksum BIGINT NOT NULL,
  message {bytes} NOT NULL,
  data {bytes} NOT NULL,
  PRIMARY KEY (session, kind, key));

CREATE TABLE receipts (
  session BIGINT NOT NULL,
  request_id {bytes} NOT NULL,
  expires BIGINT NOT NULL,
  method {bytes} NOT NULL,
  answer {bytes},
  PRIMARY KEY (session, request_id));
CREATE INDEX receipts_by_expiry ON receipts (expires);
CREATE INDEX long_answers ON receipts (session, expires) WHERE length(answer) > 1024;

CREATE TABLE chunks (
  blob BIGINT NOT NULL,
  number BIGINT NOT NULL,
  checksum BIGINT NOT NULL,
  data {bytes} NOT NULL,
  PRIMARY KEY (blob, number));

CREATE TABLE blob_uses (
  session BIGINT NOT NULL,
  kind BIGINT NOT NULL,
  key {bytes} NOT NULL,
  number BIGINT NOT NULL,
  blob BIGINT NOT NULL,
  size BIGINT NOT NULL,
  PRIMARY KEY (session, kind, key, number));
CREATE INDEX blob_uses_by_blob ON blob_uses (blob);

-- The blobs that no record may be using.
CREATE TABLE loose_blobs (blob BIGINT PRIMARY KEY);
)sql";

// What servers that share a database need besides.
constexpr std::string_view kPostgresAdditions = R"sql(
-- An id starts with the time, so that it is not given out again after a restore from a backup.
CREATE SEQUENCE session_numbers MINVALUE 0 MAXVALUE 1048575 CYCLE OWNED BY sessions.id;
ALTER TABLE sessions ALTER id
  SET DEFAULT (extract(epoch FROM clock_timestamp()) * 1000)::BIGINT * 1048576 + nextval('session_numbers');

-- Numbers do not compress.
ALTER TABLE records ALTER data SET STORAGE EXTERNAL;
ALTER TABLE chunks ALTER data SET STORAGE EXTERNAL;

-- The records that the commit from `base_version` to `version` put or erased.
CREATE TABLE changes (
  session BIGINT NOT NULL,
  base_version BIGINT NOT NULL,
  kind BIGINT NOT NULL,
  key BYTEA NOT NULL,
  version BIGINT NOT NULL,
  PRIMARY KEY (session, base_version, kind, key));
CREATE INDEX changes_by_version ON changes (version);

-- When the blob last lost a use, or a server last said that it holds it.
ALTER TABLE loose_blobs ADD touched TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp();
CREATE INDEX loose_blobs_by_age ON loose_blobs (touched);
CREATE FUNCTION touch_blob() RETURNS TRIGGER LANGUAGE plpgsql AS $$ BEGIN
  UPDATE loose_blobs SET touched = DEFAULT WHERE blob = OLD.blob;
  IF NOT FOUND THEN INSERT INTO loose_blobs VALUES (OLD.blob) ON CONFLICT DO NOTHING; END IF;
  RETURN NULL;
END $$;
CREATE TRIGGER use_dropped AFTER DELETE ON blob_uses FOR EACH ROW EXECUTE FUNCTION touch_blob();
)sql";

// The new name of `expires` also stops any server of an earlier release that still runs, at its next call.
constexpr std::string_view kFormat3 = R"sql(
ALTER TABLE sessions RENAME COLUMN expires TO lease_end;
ALTER TABLE sessions ADD COLUMN row_count BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN digest BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN lasting_digest BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN checksum BIGINT NOT NULL DEFAULT 0;

CREATE TABLE roster (
  id {key} PRIMARY KEY,
  tenant {bytes} NOT NULL,
  name {bytes} NOT NULL,
  checksum BIGINT NOT NULL,
  UNIQUE (tenant, name));

ALTER TABLE receipts ADD COLUMN checksum BIGINT;
ALTER TABLE receipts ADD COLUMN answer_checksum BIGINT;

CREATE TABLE applied_requests (
  session BIGINT NOT NULL,
  request_id {bytes} NOT NULL,
  expires BIGINT NOT NULL,
  PRIMARY KEY (session, request_id)){clustered};

CREATE TABLE leftovers (session BIGINT NOT NULL, name {bytes} NOT NULL);
)sql";

constexpr std::string_view kSqliteFormat3 = "ALTER TABLE tensord_format ADD COLUMN commits BIGINT NOT NULL DEFAULT 0;";

// With no default, the column fails a commit that an earlier release has under way.
constexpr std::string_view kPostgresFormat3 =
    "TRUNCATE changes; ALTER TABLE changes ADD digest_before BIGINT NOT NULL;";

struct Dialect {
  std::string_view bytes;
  std::string_view key;
  std::string_view serial_key;  // A primary key whose values grow and are never used twice.
  std::string_view clustered;   // Keeps a table in the tree of its primary key.
  std::string_view additions;
  std::string_view additions_of_format_3;
};

std::string SchemaScript(const Dialect& dialect, std::int64_t format) {
  std::string script;
  if (format < 1) {
    script = fmt::format(kSchema, fmt::arg("bytes", dialect.bytes), fmt::arg("serial_key", dialect.serial_key));
    script += dialect.additions;
  }
  if (format < kFirstSealedFormat) {
    script += fmt::format(kFormat3, fmt::arg("bytes", dialect.bytes), fmt::arg("key", dialect.key),
                          fmt::arg("clustered", dialect.clustered));
    script += dialect.additions_of_format_3;
  }
  return script +
         fmt::format("UPDATE tensord_format SET version = {}, written_by = '{}';", kStoreFormat, TENSORD_VERSION);
}

}  // namespace

std::string SqliteSchemaScript(std::int64_t format) {
  return SchemaScript({"BLOB", "INTEGER", "INTEGER PRIMARY KEY AUTOINCREMENT", " WITHOUT ROWID", "", kSqliteFormat3},
                      format);
}

std::string PostgresSchemaScript(std::int64_t format) {
  return SchemaScript({"BYTEA", "BIGINT", "BIGINT PRIMARY KEY", "", kPostgresAdditions, kPostgresFormat3}, format);
}

std::int64_t CheckFormat(Transaction& transaction, std::string_view where) {
  std::int64_t version = 0;
  std::string written_by;
  transaction.Query("SELECT version, written_by FROM tensord_format", {}, [&](const Row& row) {
    version = row.Integer(0);
    written_by = row.Bytes(1);
  });
  if (version < 1) {
    throw core::DataLoss("{} is damaged: it has lost the number of its format; restore it from a backup", where);
  }
  if (version <= kStoreFormat) return version;
  throw core::FailedPrecondition(
      "{} has store format {}, from tensord {}, and this is tensord {}, which reads up to format {}; run a newer "
      "release on it",
      where, version, written_by, TENSORD_VERSION, kStoreFormat);
}

}  // namespace tensord::server
