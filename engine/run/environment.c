/* environment.c: the variables that a command gets. */
#include "engine/run/environment.h"

#include <string.h>
#include <unistd.h>

#include "engine/policy/build.h"
#include "engine/policy/host_rules.h"
#include "engine/secrets/scrub.h"
#include "platform/base/text.h"
#include "platform/process.h"

struct environment {
	struct arena *arena;
	strings variables; /* NAME=VALUE */
};

static const char proxy_variables[] =
	"HTTP_PROXY HTTPS_PROXY ALL_PROXY GRPC_PROXY DOCKER_HTTP_PROXY "
	"http_proxy https_proxy all_proxy grpc_proxy DOCKER_HTTPS_PROXY";
static const char bundle_variables[] =
	"NODE_EXTRA_CA_CERTS SSL_CERT_FILE CURL_CA_BUNDLE REQUESTS_CA_BUNDLE PIP_CERT DENO_CERT "
	"GIT_SSL_CAINFO AWS_CA_BUNDLE CARGO_HTTP_CAINFO CLOUDSDK_CORE_CUSTOM_CA_CERTS_FILE "
	"NIX_SSL_CERT_FILE GRPC_DEFAULT_SSL_ROOTS_FILE_PATH";

static const char *value_in(const char *variable, const char *name) {
	size_t length = strlen(name);

	return text_starts(variable, name) && variable[length] == '=' ? variable + length + 1
								      : NULL;
}

static const char *get(const struct environment *environment, const char *name) {
	vec_each (variable, &environment->variables)
		if (value_in(*variable, name) != NULL)
			return value_in(*variable, name);
	return NULL;
}

/* A NULL value removes it. The caller's environment may hold a name twice, so all copies go. */
static void put(struct environment *environment, const char *name, const char *value) {
	strings *variables = &environment->variables;
	size_t kept = 0;

	vec_each (variable, variables)
		if (value_in(*variable, name) == NULL)
			variables->items[kept++] = *variable;
	while (variables->count > kept)
		variables->items[--variables->count] = NULL;
	if (value != NULL)
		vec_push(environment->arena, variables,
			 arena_printf(environment->arena, "%s=%s", name, value));
}

static void put_all(struct environment *environment, const char *names, const char *value) {
	strings list = strings_split(environment->arena, names, " ");

	vec_each (name, &list)
		put(environment, *name, value);
}

static struct environment inherit(struct arena *arena, const struct settings *settings) {
	struct environment environment = {.arena = arena};
	strings all = {0};
	struct map set = {0};

	settings_each (entry, settings, KEY_ENV)
		map_mark(arena, &set, entry->name);
	for (char **variable = environ; *variable != NULL; variable++)
		if (map_get_prefix(&set, *variable, strcspn(*variable, "=")) == NULL)
			vec_push(arena, &all, *variable);
	settings_each (entry, settings, KEY_ENV)
		vec_push(arena, &all, arena_printf(arena, "%s=%s", entry->name, entry->text));
	if (!settings->scrub)
		return (struct environment){arena, all};
	vec_each (variable, &all) {
		const char *equals = strchrnul(*variable, '=');
		const char *name = arena_strndup(arena, *variable, (size_t)(equals - *variable));
		const char *value = *equals == '=' ? scrub_value(arena, name, equals + 1) : NULL;

		if (value != NULL)
			vec_push(arena, &environment.variables,
				 arena_printf(arena, "%s=%s", name, value));
	}
	return environment;
}

strings environment_unsandboxed(struct arena *arena, const struct settings *settings,
				const char *command) {
	struct environment environment = inherit(arena, settings);
	const char *temp = get(&environment, "TMPDIR");
	const char *chosen = settings_control(settings, "CLAUDE_CODE_TMPDIR");

	/* "rm -r $TMPDIR/x" must not mean "/x". */
	if ((temp == NULL || temp[0] == '\0') && strstr(command, "TMPDIR") != NULL)
		put(&environment, "TMPDIR",
		    chosen != NULL && strlen(chosen) <= MAX_TEMP_PATH ? chosen : "/tmp");
	return environment.variables;
}

static void point_at_proxy(struct environment *environment, bool direct) {
	struct arena *arena = environment->arena;

	put_all(environment, proxy_variables,
		arena_printf(arena, "http://localhost:%d", PORT_HTTP_PROXY));
	put_all(environment, "FTP_PROXY ftp_proxy",
		arena_printf(arena, "socks5h://localhost:%d", PORT_SOCKS_PROXY));
	put(environment, "RSYNC_PROXY", arena_printf(arena, "localhost:%d", PORT_SOCKS_PROXY));
	put_all(environment, "NO_PROXY no_proxy", "localhost,127.0.0.1,::1");
	put(environment, "CLOUDSDK_PROXY_TYPE", "http");
	put(environment, "CLOUDSDK_PROXY_ADDRESS", "localhost");
	put(environment, "CLOUDSDK_PROXY_PORT", arena_printf(arena, "%d", PORT_HTTP_PROXY));

	const char *self = direct ? NULL : process_own_path(arena);
	if (self != NULL) {
		const char *command = arena_printf(arena, "ProxyCommand=%s connect %%h %%p",
						   shell_quote(arena, self));

		put(environment, "GIT_SSH_COMMAND",
		    arena_printf(arena, "ssh -o ControlMaster=no -o ControlPath=none -o %s",
				 shell_quote(arena, command)));
	}
}

static void point_tools(struct environment *environment, const struct paths *paths) {
	vec_each (variable, &paths->tool_variables) {
		const char *given = variable->is_option ? get(environment, variable->name) : NULL;

		put(environment, variable->name,
		    given != NULL
			    ? arena_printf(environment->arena, "%s %s", variable->value, given)
			    : variable->value);
	}
}

void environment_configure_git(struct arena *arena, strings *variables, const char *key,
			       const char *value) {
	struct environment environment = {arena, *variables};
	uint64_t count = 0;

	if (!text_number(get(&environment, "GIT_CONFIG_COUNT") ?: "", INT32_MAX, &count))
		count = 0;
	put(&environment, arena_printf(arena, "GIT_CONFIG_KEY_%u", (unsigned)count), key);
	put(&environment, arena_printf(arena, "GIT_CONFIG_VALUE_%u", (unsigned)count), value);
	put(&environment, "GIT_CONFIG_COUNT", arena_printf(arena, "%u", (unsigned)count + 1));
	*variables = environment.variables;
}

strings environment_sandboxed(struct arena *arena, const struct paths *paths,
			      const struct secrets *secrets, bool direct) {
	const struct settings *settings = paths->settings;
	struct environment environment = inherit(arena, settings);

	vec_each (masked, &secrets->variables)
		put(&environment, masked->name, masked->value);
	put_all(&environment, "SANDBOX_RUNTIME CORDON", "1");
	point_at_proxy(&environment, direct);
	if (settings_need_authority(settings))
		put_all(&environment, bundle_variables, TRUST_BUNDLE);
	if (paths->temp != NULL)
		put(&environment, "TMPDIR", paths->temp);
	point_tools(&environment, paths);
	settings_each (entry, settings, KEY_SRT_SAFE_DIRECTORIES)
		environment_configure_git(arena, &environment.variables, "safe.directory",
					  entry->text);
	settings_each (entry, settings, KEY_CREDENTIAL_VARIABLES)
		if (!entry->credential->mask)
			put(&environment, entry->name, NULL);
	return environment.variables;
}
