/* keys.h: every setting. The table drives reading, locks, editing, the schema and the reference. */
#pragma once

#include "platform/base/arena.h"
#include "platform/base/json.h"

#define PREFIX_VARIABLE "CLAUDE_CODE_SHELL_PREFIX"

/* Strongest first. */
enum scope { SCOPE_MANAGED, SCOPE_FLAG, SCOPE_LOCAL, SCOPE_PROJECT, SCOPE_USER, SCOPE_COUNT };

enum {
	IN_MANAGED = 1 << SCOPE_MANAGED,
	IN_ADMIN = IN_MANAGED | 1 << SCOPE_FLAG,
	IN_TRUSTED = IN_ADMIN | 1 << SCOPE_USER,
	IN_REPOSITORY = 1 << SCOPE_LOCAL | 1 << SCOPE_PROJECT,
	IN_ANY = IN_TRUSTED | IN_REPOSITORY,
};

enum key_id {
	KEY_ENABLED,
	KEY_FAIL_IF_UNAVAILABLE,
	KEY_AUTO_ALLOW,
	KEY_ALLOW_UNSANDBOXED,
	KEY_EXCLUDED_COMMANDS,
	KEY_IGNORE_VIOLATIONS,
	KEY_WEAKER_NESTED,
	KEY_ALLOW_WRITE,
	KEY_DENY_WRITE,
	KEY_DENY_READ,
	KEY_ALLOW_READ,
	KEY_MANAGED_READ_PATHS_ONLY,
	KEY_FILESYSTEM_DISABLED,
	KEY_ALLOWED_DOMAINS,
	KEY_DENIED_DOMAINS,
	KEY_STRICT_ALLOWLIST,
	KEY_MANAGED_DOMAINS_ONLY,
	KEY_ALL_UNIX_SOCKETS,
	KEY_UNIX_SOCKETS,
	KEY_HTTP_PROXY_PORT,
	KEY_SOCKS_PROXY_PORT,
	KEY_TLS,
	KEY_TLS_CERTIFICATE,
	KEY_TLS_KEY,
	KEY_TLS_EXCLUDE,
	KEY_TLS_EXTRA_ROOTS,
	KEY_TLS_MAX_TUNNELS,
	KEY_TLS_HANDSHAKE_MS,
	KEY_CREDENTIAL_FILES,
	KEY_CREDENTIAL_VARIABLES,
	KEY_CREDENTIAL_PRESET,
	KEY_PLAINTEXT_INJECT,
	KEY_AWS_PAIRS,
	KEY_SIGV4_STREAMING,
	KEY_SIGV4_PRESIGNED,
	KEY_SIGV4_ASYMMETRIC,
	KEY_ALLOW,
	KEY_ASK,
	KEY_DENY,
	KEY_ADDITIONAL_DIRECTORIES,
	KEY_DEFAULT_MODE,
	KEY_DISABLE_BYPASS,
	KEY_DISABLE_AUTO,
	KEY_BLOCK_READS,
	KEY_MANAGED_RULES_ONLY,
	KEY_ENV,
	KEY_CORDON_ENABLED,
	KEY_PROFILES,
	KEY_PUBLISH_PORTS,
	KEY_SHARE_LOCALHOST,
	KEY_REQUEST_ALLOW_READ,
	KEY_REQUEST_ALLOW_WRITE,
	KEY_REQUEST_ASK_READ,
	KEY_REQUEST_ASK_WRITE,
	KEY_REQUEST_DENY_READ,
	KEY_REQUEST_DENY_WRITE,
	KEY_DEVICES,
	KEY_REVIEWER,
	KEY_NESTED_NAMESPACES,
	KEY_HOLD_ABSENT,
	KEY_WRITABLE_ROOT,
	KEY_UNPROTECT,
	KEY_GIT_CONFIG,
	KEY_PRIVATE_TMP,
	KEY_REDIRECT_CACHES,
	KEY_CONNECT_BROKER,
	KEY_LIMIT_PROCESSES,
	KEY_LIMIT_MEMORY,
	KEY_LIMIT_FILE_SIZE,
	KEY_LIMIT_CPU,
	/* accepted, with no effect here */
	KEY_RIPGREP,
	KEY_BWRAP_PATH,
	KEY_SOCAT_PATH,
	KEY_WEAKER_NETWORK,
	KEY_LOCAL_BINDING,
	KEY_APPLE_EVENTS,
	KEY_MACH_LOOKUP,
	/* in srt's files only */
	KEY_SRT_DENY_REASONS,
	KEY_SRT_DENIED_ADDRESSES,
	KEY_SRT_PROXY_HTTP,
	KEY_SRT_PROXY_HTTPS,
	KEY_SRT_NO_PROXY,
	KEY_SRT_SEARCH_DEPTH,
	KEY_SRT_NESTED_NAMESPACES,
	KEY_SRT_SAFE_DIRECTORIES,
	KEY_SRT_ALLOW_READ, /* these six count as the request lists, and are in their order */
	KEY_SRT_ALLOW_WRITE,
	KEY_SRT_ASK_READ,
	KEY_SRT_ASK_WRITE,
	KEY_SRT_DENY_READ,
	KEY_SRT_DENY_WRITE,
	KEY_SRT_STRIP_HEADERS,
	KEY_SRT_REFUSE_OPAQUE,
	KEY_SRT_HOST_MATCH,
	KEY_SRT_AMBIGUOUS_TARGET,
	KEY_SRT_DEFAULT,
	KEY_SRT_NETWORK_DEFAULT,
	KEY_SRT_FILES_DEFAULT,
	KEY_SRT_GIT_CONFIG,
	KEY_SRT_MITM_SOCKET,
	KEY_SRT_MITM_DOMAINS,
	KEY_COUNT,
};

enum key_type {
	TYPE_BOOL,
	TYPE_NUMBER,
	TYPE_CHOICE,
	TYPE_TEXT,
	TYPE_PATH,
	TYPE_HOST,
	TYPE_RULE,
	TYPE_REQUEST,
	TYPE_PORTS, /* PORT, "PORT:INNER" or "auto" */
	TYPE_CREDENTIAL,
	TYPE_AWS_PAIR,
	TYPE_GROUP, /* an object of other keys, whose presence is a setting too */
	TYPE_ANY,
};

enum key_flag {
	IS_LIST = 1 << 0,
	IS_MAP = 1 << 1,    /* an object with names of the user's choosing */
	RESTRICTS = 1 << 2, /* setting it narrows access, so losing it is never acceptable */
	ON_BY_DEFAULT = 1 << 3,
	ANY_TRUE_WINS = 1 << 4,
	LOWEST_WINS = 1 << 5,
	MANAGED_WINS = 1 << 6, /* a managed value displaces the other scopes' entries */
	GATE_ONLY = 1 << 7,    /* means nothing to "cordon run" */
	NO_EFFECT = 1 << 8,
	SRT_ONLY = 1 << 9,
};

struct key {
	const char *name; /* dotted */
	enum key_type type;
	unsigned scopes, flags;
	const char *help;
	const char *choices; /* space-separated, the default first */
	uint64_t least, most, usual;
};

extern const struct key keys[KEY_COUNT];
extern const char *const scope_names[SCOPE_COUNT];

/* Whether two names differ at most in letter case, "_" and "-". */
bool key_names_alike(const char *a, const char *b);
/* The key with a name like this dotted one, or KEY_COUNT. None with an excluded flag counts. */
enum key_id key_find(const char *name, unsigned excluded);
/* The proper spelling of a dotted name that has keys below it, or NULL. */
const char *key_find_group(struct arena *arena, const char *name, unsigned excluded);

/* A choice of one is a switch, and people write it as true or false. */
bool key_is_switch(const struct key *key);
/* The proper spelling of the choice that value makes, or NULL. */
const char *key_find_choice(struct arena *arena, const struct key *key, const cJSON *value);
