/* keys.c: every setting. */
#include "engine/settings/keys.h"

#include <ctype.h>
#include <string.h>

#include "platform/base/text.h"

const char *const scope_names[SCOPE_COUNT] = {"managed", "flag", "local", "project", "user"};

#define FILES "sandbox.filesystem."
#define NETWORK "sandbox.network."
#define TLS NETWORK "tlsTerminate."
#define SECRETS "sandbox.credentials."
#define REQUESTS "cordon.requests."

const struct key keys[KEY_COUNT] = {
	[KEY_ENABLED] = {"sandbox.enabled", TYPE_BOOL, IN_ANY, RESTRICTS | GATE_ONLY,
			 "Sandbox an agent's calls"},
	[KEY_FAIL_IF_UNAVAILABLE] = {"sandbox.failIfUnavailable", TYPE_BOOL, IN_ANY,
				     RESTRICTS | GATE_ONLY,
				     "Fail an agent's call when no sandbox can be built"},
	[KEY_AUTO_ALLOW] = {"sandbox.autoAllowBashIfSandboxed", TYPE_BOOL, IN_ANY,
			    RESTRICTS | ON_BY_DEFAULT | GATE_ONLY,
			    "Run sandboxed calls without asking"},
	[KEY_ALLOW_UNSANDBOXED] = {"sandbox.allowUnsandboxedCommands", TYPE_BOOL, IN_ANY,
				   RESTRICTS | ON_BY_DEFAULT | GATE_ONLY,
				   "Let an agent ask to retry outside the sandbox"},
	[KEY_EXCLUDED_COMMANDS] = {"sandbox.excludedCommands", TYPE_TEXT, IN_ANY,
				   IS_LIST | GATE_ONLY,
				   "Calls that run outside the sandbox, as in \"docker *\""},
	[KEY_IGNORE_VIOLATIONS] = {"sandbox.ignoreViolations", TYPE_TEXT, IN_ANY, IS_MAP | IS_LIST,
				   "For a part of a command, the refusals not to report"},
	[KEY_WEAKER_NESTED] = {"sandbox.enableWeakerNestedSandbox", TYPE_BOOL, IN_ANY, 0,
			       "Show the outer /proc where a container refuses a fresh one"},
	[KEY_ALLOW_WRITE] = {FILES "allowWrite", TYPE_PATH, IN_ANY, IS_LIST,
			     "More paths that commands may write"},
	[KEY_DENY_WRITE] = {FILES "denyWrite", TYPE_PATH, IN_ANY, IS_LIST | RESTRICTS,
			    "Paths that stay read-only, whatever allows them"},
	[KEY_DENY_READ] = {FILES "denyRead", TYPE_PATH, IN_ANY, IS_LIST | RESTRICTS,
			   "Paths that are hidden"},
	[KEY_ALLOW_READ] = {FILES "allowRead", TYPE_PATH, IN_ANY, IS_LIST,
			    "Paths that are shown again inside hidden ones"},
	[KEY_MANAGED_READ_PATHS_ONLY] = {FILES "allowManagedReadPathsOnly", TYPE_BOOL, IN_MANAGED,
					 RESTRICTS, "Only managed allowRead entries count"},
	[KEY_FILESYSTEM_DISABLED] = {FILES "disabled", TYPE_BOOL, IN_TRUSTED, 0,
				     "Turn all path rules off, and keep the network rules"},
	[KEY_ALLOWED_DOMAINS] = {NETWORK "allowedDomains", TYPE_HOST, IN_ANY, IS_LIST,
				 "Hosts that commands may reach: HOST, *.HOST or HOST:PORT"},
	[KEY_DENIED_DOMAINS] = {NETWORK "deniedDomains", TYPE_HOST, IN_ANY, IS_LIST | RESTRICTS,
				"Hosts that are refused, whatever allows them"},
	[KEY_STRICT_ALLOWLIST] = {NETWORK "strictAllowlist", TYPE_BOOL, IN_TRUSTED,
				  RESTRICTS | ANY_TRUE_WINS,
				  "Refuse unlisted hosts without asking"},
	[KEY_MANAGED_DOMAINS_ONLY] = {NETWORK "allowManagedDomainsOnly", TYPE_BOOL, IN_MANAGED,
				      RESTRICTS, "Only managed allowed hosts count"},
	[KEY_ALL_UNIX_SOCKETS] = {NETWORK "allowAllUnixSockets", TYPE_BOOL, IN_ANY, 0,
				  "Let commands connect to every Unix socket of the host"},
	[KEY_UNIX_SOCKETS] = {NETWORK "allowUnixSockets", TYPE_PATH, IN_ANY, IS_LIST,
			      "Unix sockets of the host that commands may connect to"},
	[KEY_HTTP_PROXY_PORT] = {NETWORK "httpProxyPort", TYPE_NUMBER, IN_ANY, 0,
				 "Your own HTTP proxy on loopback, in place of Cordon's",
				 .least = 1, .most = 65535},
	[KEY_SOCKS_PROXY_PORT] = {NETWORK "socksProxyPort", TYPE_NUMBER, IN_ANY, 0,
				  "Your own SOCKS proxy on loopback, in place of Cordon's",
				  .least = 1, .most = 65535},
	[KEY_TLS] = {NETWORK "tlsTerminate", TYPE_GROUP, IN_TRUSTED, 0,
		     "Terminate TLS, so that masked secrets can be put back; {} is enough"},
	[KEY_TLS_CERTIFICATE] = {TLS "caCertPath", TYPE_PATH, IN_TRUSTED, 0,
				 "Your own CA's certificate, in place of a throwaway one"},
	[KEY_TLS_KEY] = {TLS "caKeyPath", TYPE_PATH, IN_TRUSTED, 0,
			 "Your own CA's key; hidden from commands"},
	[KEY_TLS_EXCLUDE] = {TLS "excludeDomains", TYPE_HOST, IN_TRUSTED, IS_LIST | RESTRICTS,
			     "Hosts whose TLS is left alone"},
	[KEY_TLS_EXTRA_ROOTS] = {TLS "extraCaCertPaths", TYPE_PATH, IN_TRUSTED, IS_LIST,
				 "PEM files that join the trust bundle inside"},
	[KEY_TLS_MAX_TUNNELS] = {TLS "maxTunnels", TYPE_NUMBER, IN_TRUSTED, 0,
				 "Terminated connections open at once", .least = 1, .most = 65536,
				 .usual = 4096},
	[KEY_TLS_HANDSHAKE_MS] = {TLS "handshakeTimeoutMs", TYPE_NUMBER, IN_TRUSTED, 0,
				  "Time that a client has for its TLS handshake", .least = 100,
				  .most = 600000, .usual = 10000},
	[KEY_CREDENTIAL_FILES] = {SECRETS "files", TYPE_CREDENTIAL, IN_ANY, IS_LIST | RESTRICTS,
				  "Secret files: {\"path\": PATH, \"mode\": \"deny\" or \"mask\"}"},
	[KEY_CREDENTIAL_VARIABLES] =
		{SECRETS "envVars", TYPE_CREDENTIAL, IN_ANY, IS_LIST | RESTRICTS,
		 "Secret variables: {\"name\": NAME, \"mode\": \"deny\" or \"mask\"}"},
	[KEY_CREDENTIAL_PRESET] = {SECRETS "preset", TYPE_CHOICE, IN_ANY, RESTRICTS,
				   "Hide the usual credential stores, such as ~/.ssh and ~/.aws",
				   "none standard"},
	[KEY_PLAINTEXT_INJECT] = {SECRETS "allowPlaintextInject", TYPE_BOOL, IN_TRUSTED, 0,
				  "Put secrets back into plain HTTP too"},
	[KEY_AWS_PAIRS] = {SECRETS "awsPairs", TYPE_AWS_PAIR, IN_TRUSTED, IS_LIST,
			   "Masked variables that together sign AWS requests"},
	[KEY_SIGV4_STREAMING] = {SECRETS "sigv4.streaming", TYPE_CHOICE, IN_TRUSTED, 0,
				 "What happens to an aws-chunked upload", "deny passthrough"},
	[KEY_SIGV4_PRESIGNED] = {SECRETS "sigv4.presigned", TYPE_CHOICE, IN_TRUSTED, 0,
				 "What happens to a presigned URL", "deny passthrough"},
	[KEY_SIGV4_ASYMMETRIC] = {SECRETS "sigv4.sigv4a", TYPE_CHOICE, IN_TRUSTED, 0,
				  "What happens to a SigV4A request", "deny passthrough"},
	[KEY_ALLOW] = {"permissions.allow", TYPE_RULE, IN_ANY, IS_LIST | GATE_ONLY,
		       "Rules that allow: Bash(make *), Edit(//srv/**), WebFetch(domain:HOST)"},
	[KEY_ASK] = {"permissions.ask", TYPE_RULE, IN_ANY, IS_LIST | RESTRICTS | GATE_ONLY,
		     "Rules that always ask"},
	[KEY_DENY] = {"permissions.deny", TYPE_RULE, IN_ANY, IS_LIST | RESTRICTS | GATE_ONLY,
		      "Rules that refuse; Read, Edit and WebFetch ones bind the sandbox too"},
	[KEY_ADDITIONAL_DIRECTORIES] = {"permissions.additionalDirectories", TYPE_PATH, IN_ANY,
					IS_LIST | GATE_ONLY,
					"More working directories, which are writable"},
	[KEY_DEFAULT_MODE] = {"permissions.defaultMode", TYPE_CHOICE, IN_ANY, RESTRICTS | GATE_ONLY,
			      "The permission mode",
			      "default manual acceptEdits plan auto dontAsk bypassPermissions"},
	[KEY_DISABLE_BYPASS] = {"permissions.disableBypassPermissionsMode", TYPE_CHOICE, IN_ANY,
				RESTRICTS, "Forbid the bypassPermissions mode", "disable"},
	[KEY_DISABLE_AUTO] = {"permissions.disableAutoMode", TYPE_CHOICE, IN_ANY, RESTRICTS,
			      "Forbid the auto mode", "disable"},
	[KEY_BLOCK_READS] =
		{"permissions.blockReadsOutsideWorkingDirectories", TYPE_BOOL, IN_ANY,
		 RESTRICTS | ANY_TRUE_WINS,
		 "Hide home directories and mounted media, but for the working directories"},
	[KEY_MANAGED_RULES_ONLY] = {"allowManagedPermissionRulesOnly", TYPE_BOOL, IN_MANAGED,
				    RESTRICTS, "Only managed permission rules count"},
	[KEY_ENV] = {"env", TYPE_TEXT, IN_ANY, IS_MAP, "Variables for commands"},
	[KEY_CORDON_ENABLED] = {"cordon.enabled", TYPE_BOOL, IN_ANY, RESTRICTS | GATE_ONLY,
				"Sandbox an agent's calls although sandbox.enabled is false"},
	[KEY_PROFILES] = {"cordon.profiles", TYPE_TEXT, IN_ANY, IS_LIST | MANAGED_WINS,
			  "Named sets of settings to add, such as ssh-agent or gpg-agent"},
	[KEY_PUBLISH_PORTS] = {"cordon.publishPorts", TYPE_PORTS, IN_TRUSTED,
			       IS_LIST | MANAGED_WINS,
			       "Ports inside that the host's loopback can reach: PORT, "
			       "\"PORT:INNER\" or \"auto\""},
	[KEY_SHARE_LOCALHOST] =
		{"cordon.shareLocalhost", TYPE_BOOL, IN_ANY, 0,
		 "Let this project's commands reach each other's servers on localhost"},
	[KEY_REQUEST_ALLOW_READ] =
		{REQUESTS "allowRead", TYPE_REQUEST, IN_ANY, IS_LIST | MANAGED_WINS,
		 "Where commands may send GET and HEAD requests, and fetch with git: HOST[/PATH]"},
	[KEY_REQUEST_ALLOW_WRITE] = {REQUESTS "allowWrite", TYPE_REQUEST, IN_ANY,
				     IS_LIST | MANAGED_WINS, "Where commands may send any request"},
	[KEY_REQUEST_ASK_READ] = {REQUESTS "askRead", TYPE_REQUEST, IN_ANY, IS_LIST | RESTRICTS,
				  "Where every request is asked about"},
	[KEY_REQUEST_ASK_WRITE] = {REQUESTS "askWrite", TYPE_REQUEST, IN_ANY, IS_LIST | RESTRICTS,
				   "Where a request that may write is asked about"},
	[KEY_REQUEST_DENY_READ] = {REQUESTS "denyRead", TYPE_REQUEST, IN_ANY, IS_LIST | RESTRICTS,
				   "Where every request is refused"},
	[KEY_REQUEST_DENY_WRITE] = {REQUESTS "denyWrite", TYPE_REQUEST, IN_ANY, IS_LIST | RESTRICTS,
				    "Where a request that may write is refused"},
	[KEY_DEVICES] = {"cordon.devices", TYPE_PATH, IN_TRUSTED, IS_LIST | MANAGED_WINS,
			 "Device nodes to show, as in /dev/nvidia*"},
	[KEY_REVIEWER] = {"cordon.reviewer", TYPE_PATH, IN_TRUSTED, MANAGED_WINS,
			  "A program that answers yes or no in your place, in the auto mode"},
	[KEY_NESTED_NAMESPACES] = {"cordon.allowNestedUserNamespaces", TYPE_BOOL, IN_TRUSTED, 0,
				   "Let commands build sandboxes of their own; turns Landlock off"},
	[KEY_HOLD_ABSENT] =
		{"cordon.holdAbsentPaths", TYPE_BOOL, IN_TRUSTED, ON_BY_DEFAULT,
		 "Hold absent denied paths with placeholders; false quarantines them instead"},
	[KEY_UNPROTECT] = {"cordon.unprotect", TYPE_TEXT, IN_ANY, IS_LIST | MANAGED_WINS,
			   "Editor directories, .claude/commands, agents or skills, or tracked "
			   "hooks to make writable"},
	[KEY_WRITABLE_ROOT] =
		{"cordon.writableRoot", TYPE_CHOICE, IN_ANY, 0,
		 "What is writable from a subdirectory: just that, or the whole work tree",
		 "directory repository"},
	[KEY_GIT_CONFIG] =
		{"cordon.gitConfig", TYPE_CHOICE, IN_ANY, RESTRICTS,
		 "Whether git may save harmless keys, with the others held for review, or none",
		 "filter readonly"},
	[KEY_PRIVATE_TMP] = {"cordon.privateTmp", TYPE_BOOL, IN_ANY, RESTRICTS,
			     "Make /tmp an empty, writable, throwaway directory"},
	[KEY_REDIRECT_CACHES] =
		{"cordon.redirectCaches", TYPE_BOOL, IN_ANY, RESTRICTS | ON_BY_DEFAULT,
		 "Give package managers and compilers a writable cache for this project"},
	[KEY_CONNECT_BROKER] =
		{"cordon.connectBroker", TYPE_BOOL, IN_ANY, RESTRICTS | ON_BY_DEFAULT,
		 "Carry programs that ignore the proxy variables, and allow Unix sockets by path"},
	[KEY_LIMIT_PROCESSES] = {"cordon.limits.processes", TYPE_NUMBER, IN_ANY,
				 RESTRICTS | LOWEST_WINS,
				 "Processes and threads at once; the kernel exempts root",
				 .least = 1, .most = INT32_MAX},
	[KEY_LIMIT_MEMORY] = {"cordon.limits.memoryMiB", TYPE_NUMBER, IN_ANY,
			      RESTRICTS | LOWEST_WINS, "Private memory of each process", .least = 1,
			      .most = INT32_MAX},
	[KEY_LIMIT_FILE_SIZE] = {"cordon.limits.fileSizeMiB", TYPE_NUMBER, IN_ANY,
				 RESTRICTS | LOWEST_WINS, "Size of each file written", .least = 1,
				 .most = INT32_MAX},
	[KEY_LIMIT_CPU] = {"cordon.limits.cpuSeconds", TYPE_NUMBER, IN_ANY, RESTRICTS | LOWEST_WINS,
			   "Processor time of each process", .least = 1, .most = INT32_MAX},

	[KEY_RIPGREP] = {"sandbox.ripgrep", TYPE_ANY, IN_ANY, NO_EFFECT,
			 "Unused: Cordon needs no ripgrep"},
	[KEY_BWRAP_PATH] = {"sandbox.bwrapPath", TYPE_TEXT, IN_ANY, NO_EFFECT,
			    "Unused: Cordon needs no bubblewrap"},
	[KEY_SOCAT_PATH] = {"sandbox.socatPath", TYPE_TEXT, IN_ANY, NO_EFFECT,
			    "Unused: Cordon needs no socat"},
	[KEY_WEAKER_NETWORK] = {"sandbox.enableWeakerNetworkIsolation", TYPE_BOOL, IN_ANY,
				NO_EFFECT, "For macOS only"},
	[KEY_LOCAL_BINDING] = {NETWORK "allowLocalBinding", TYPE_BOOL, IN_ANY, NO_EFFECT,
			       "For macOS only; see cordon.publishPorts"},
	[KEY_APPLE_EVENTS] = {"sandbox.allowAppleEvents", TYPE_BOOL, IN_TRUSTED, NO_EFFECT,
			      "For macOS only"},
	[KEY_MACH_LOOKUP] = {NETWORK "allowMachLookup", TYPE_TEXT, IN_ANY, IS_LIST | NO_EFFECT,
			     "For macOS only"},

	[KEY_SRT_DENY_REASONS] = {NETWORK "deniedDomainReasons", TYPE_TEXT, IN_ANY,
				  SRT_ONLY | IS_MAP},
	[KEY_SRT_DENIED_ADDRESSES] = {NETWORK "deniedResolvedAddresses", TYPE_TEXT, IN_ANY,
				      SRT_ONLY | IS_LIST | RESTRICTS},
	[KEY_SRT_PROXY_HTTP] = {NETWORK "parentProxy.http", TYPE_TEXT, IN_ANY, SRT_ONLY},
	[KEY_SRT_PROXY_HTTPS] = {NETWORK "parentProxy.https", TYPE_TEXT, IN_ANY, SRT_ONLY},
	[KEY_SRT_NO_PROXY] = {NETWORK "parentProxy.noProxy", TYPE_TEXT, IN_ANY, SRT_ONLY},
	[KEY_SRT_SEARCH_DEPTH] = {"sandbox.mandatoryDenySearchDepth", TYPE_NUMBER, IN_ANY, SRT_ONLY,
				  .least = 1, .most = 10, .usual = 3},
	[KEY_SRT_NESTED_NAMESPACES] = {"sandbox.allowNestedUserNamespaces", TYPE_BOOL, IN_ANY,
				       SRT_ONLY},
	[KEY_SRT_SAFE_DIRECTORIES] = {"sandbox.git.safeDirectories", TYPE_TEXT, IN_ANY,
				      SRT_ONLY | IS_LIST},
	[KEY_SRT_ALLOW_READ] = {NETWORK "allowRead", TYPE_REQUEST, IN_ANY, SRT_ONLY | IS_LIST},
	[KEY_SRT_ALLOW_WRITE] = {NETWORK "allowWrite", TYPE_REQUEST, IN_ANY, SRT_ONLY | IS_LIST},
	[KEY_SRT_ASK_READ] = {NETWORK "askRead", TYPE_REQUEST, IN_ANY,
			      SRT_ONLY | IS_LIST | RESTRICTS},
	[KEY_SRT_ASK_WRITE] = {NETWORK "askWrite", TYPE_REQUEST, IN_ANY,
			       SRT_ONLY | IS_LIST | RESTRICTS},
	[KEY_SRT_DENY_READ] = {NETWORK "denyRead", TYPE_REQUEST, IN_ANY,
			       SRT_ONLY | IS_LIST | RESTRICTS},
	[KEY_SRT_DENY_WRITE] = {NETWORK "denyWrite", TYPE_REQUEST, IN_ANY,
				SRT_ONLY | IS_LIST | RESTRICTS},
	[KEY_SRT_STRIP_HEADERS] = {NETWORK "stripResponseHeaders", TYPE_TEXT, IN_ANY,
				   SRT_ONLY | IS_LIST | RESTRICTS},
	[KEY_SRT_REFUSE_OPAQUE] = {NETWORK "refuseOpaqueTunnels", TYPE_BOOL, IN_ANY,
				   SRT_ONLY | RESTRICTS},
	[KEY_SRT_HOST_MATCH] = {NETWORK "requireHostMatch", TYPE_BOOL, IN_ANY,
				SRT_ONLY | RESTRICTS},
	[KEY_SRT_AMBIGUOUS_TARGET] = {NETWORK "ambiguousRequestTarget", TYPE_CHOICE, IN_ANY,
				      SRT_ONLY, .choices = "refuse asSpelled normalize"},
	[KEY_SRT_DEFAULT] = {"sandbox.default", TYPE_CHOICE, IN_ANY, SRT_ONLY,
			     .choices = "deny allow"},
	[KEY_SRT_NETWORK_DEFAULT] = {NETWORK "default", TYPE_CHOICE, IN_ANY, SRT_ONLY,
				     .choices = "deny"},
	[KEY_SRT_FILES_DEFAULT] = {FILES "default", TYPE_CHOICE, IN_ANY, SRT_ONLY,
				   .choices = "deny allow"},
	[KEY_SRT_GIT_CONFIG] = {FILES "allowGitConfig", TYPE_BOOL, IN_ANY, SRT_ONLY},
	[KEY_SRT_MITM_SOCKET] = {NETWORK "mitmProxy.socketPath", TYPE_PATH, IN_ANY, SRT_ONLY},
	[KEY_SRT_MITM_DOMAINS] = {NETWORK "mitmProxy.domains", TYPE_HOST, IN_ANY,
				  SRT_ONLY | IS_LIST},
};

/* If name starts like prefix, returns the rest of name. */
static const char *after_alike(const char *name, const char *prefix) {
	/* Nearly every name is spelt as in the table, and each is compared with all of it. */
	while (*name == *prefix && *prefix != '\0') {
		name++;
		prefix++;
	}
	for (;; name++, prefix++) {
		while (*name == '_' || *name == '-')
			name++;
		while (*prefix == '_' || *prefix == '-')
			prefix++;
		if (*prefix == '\0')
			return name;
		if (tolower((unsigned char)*name) != tolower((unsigned char)*prefix))
			return NULL;
	}
}

bool key_names_alike(const char *a, const char *b) {
	const char *rest = after_alike(a, b);

	return rest != NULL && *rest == '\0';
}

enum key_id key_find(const char *name, unsigned excluded) {
	enum key_id id = 0;

	while (id < KEY_COUNT &&
	       ((keys[id].flags & excluded) || !key_names_alike(keys[id].name, name)))
		id++;
	return id;
}

const char *key_find_group(struct arena *arena, const char *name, unsigned excluded) {
	for (const struct key *key = keys; key < keys + KEY_COUNT; key++) {
		const char *rest = after_alike(key->name, name);

		if (rest != NULL && *rest == '.' && !(key->flags & excluded))
			return arena_strndup(arena, key->name, (size_t)(rest - key->name));
	}
	return NULL;
}

bool key_is_switch(const struct key *key) {
	return key->type == TYPE_CHOICE && strchr(key->choices, ' ') == NULL;
}

const char *key_find_choice(struct arena *arena, const struct key *key, const cJSON *value) {
	strings choices = strings_split(arena, key->choices, " ");

	if (key_is_switch(key) && cJSON_IsTrue(value))
		return key->choices;
	vec_each (choice, &choices)
		if (cJSON_IsString(value) &&
		    key_names_alike(*choice, text_trim(arena, value->valuestring)))
			return *choice;
	return NULL;
}
