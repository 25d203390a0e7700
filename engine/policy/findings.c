/* findings.c: what is wrong with the settings or the machine, or may not be what was meant. */
#include "engine/policy/findings.h"

#include "engine/policy/hosts.h"
#include "engine/settings/trust.h"
#include "engine/settings/values.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/probe.h"

struct examination {
	struct arena *arena;
	findings *found;
	const struct paths *paths;
	const struct settings *settings;
};

const char *finding_status_name(enum finding_status status) {
	static const char *const names[] = {
		[FINDING_OK] = "ok", [FINDING_WARN] = "warn", [FINDING_FAIL] = "fail"};

	return names[status];
}

void preview_build(struct preview *preview, const struct settings *settings) {
	static const unsigned char any_key[SENTINEL_KEY_SIZE];

	*preview = (struct preview){0};
	preview->paths = paths_build(settings, false, &preview->failure);
	if (secrets_prepare(&preview->secrets, preview->paths, any_key, &preview->failure))
		preview->failure.text[0] = '\0';
	secrets_forget(&preview->secrets);
}

void preview_free(struct preview *preview) {
	paths_free(preview->paths);
	secrets_free(&preview->secrets);
	preview->paths = NULL;
}

static void warn(const struct examination *exam, const char *name, const char *detail,
		 const char *remedy) {
	vec_push(exam->arena, exam->found, (struct finding){name, FINDING_WARN, detail, remedy});
}

/* Names up to three items and counts the rest. Says nothing for none. */
static void warn_of(const struct examination *exam, const char *name, strings items,
		    const char *remedy) {
	size_t rest = items.count > 3 ? items.count - 3 : 0;

	if (items.count == 0)
		return;
	items.count -= rest;
	warn(exam, name,
	     arena_printf(exam->arena, "%s: %s%s", name, strings_join(exam->arena, &items, ", "),
			  rest > 0 ? arena_printf(exam->arena, " and %zu more", rest) : ""),
	     remedy);
}

static bool is_unreliable(const struct entry *entry) {
	const char *host =
		entry->specifier != NULL ? entry->specifier + strlen("domain:") : entry->text;

	return host_entry_is_ambiguous(host) || strpbrk(host, "@/?#") != NULL ||
	       (host[0] == '[' && strchr(host, '*') != NULL);
}

static void examine_entries(const struct examination *exam) {
	const struct settings *settings = exam->settings;
	entries pending = trust_pending(exam->arena, settings);
	strings unreliable = {0};
	strings ignored = {0};
	strings untrusted = {0};
	strings missing = {0};

	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		for (const struct entry *entry = settings->first[list]; entry != NULL;
		     entry = entry->next) {
			const char *value = entry_value(exam->arena, settings, entry);

			if (keys[list].type == TYPE_HOST && is_unreliable(entry))
				strings_add(exam->arena, &unreliable, value);
			if (entry->ignored != NULL && !entry->overridden && !entry->untrusted)
				vec_push(exam->arena, &ignored,
					 arena_printf(
						 exam->arena, "%s (%s)",
						 entry_origin(exam->arena, settings, entry, " "),
						 entry->ignored));
		}
	}
	vec_each (entry, &pending)
		vec_push(exam->arena, &untrusted, entry_value(exam->arena, settings, *entry));
	vec_each (idle, &exam->paths->idle)
		if (idle->entry->list == KEY_ALLOW_WRITE)
			vec_push(exam->arena, &missing,
				 arena_printf(exam->arena, "%s (%s)", idle->entry->text,
					      idle->reason));

	size_t first = exam->found->count;
	warn_of(exam, "Entries that wait for your trust", untrusted,
		"review and accept them: cordon trust");
	warn_of(exam, "Entries that are ignored", ignored, "`cordon config` lists them all");
	warn_of(exam, "Write grants that are skipped", missing,
		"create the path, or correct the entry");
	for (size_t i = first; i < exam->found->count; i++)
		exam->found->items[i].listed_elsewhere = true;
	warn_of(exam, "Sandbox network domain entries have unreliable spellings", unreliable,
		"use a plain host, or [address]:port");
}

static void examine_credentials(const struct examination *exam, const struct preview *preview) {
	strings unmatchable = {0};
	strings unlisted = {0};
	struct host_pattern pattern;

	vec_each (warning, &preview->secrets.warnings)
		warn(exam, text_starts(*warning, WARNING_NO_TLS) ? WARNING_NO_TLS : "Credentials",
		     *warning, "");
	for (enum key_id list = KEY_CREDENTIAL_FILES; list <= KEY_CREDENTIAL_VARIABLES; list++) {
		settings_each (entry, exam->settings, list) {
			vec_each (host, &entry->credential->inject_hosts) {
				if (!inject_host_parse(&pattern, *host))
					strings_add(exam->arena, &unmatchable, *host);
				else if (!settings_allow_inject_host(exam->settings, *host))
					strings_add(exam->arena, &unlisted, *host);
			}
		}
	}
	warn_of(exam, "Sandbox credential injectHosts entries can never match their destination",
		unmatchable, "write the name or the bare, compressed address, without a port");
	warn_of(exam, "injectHosts names hosts that are not on the allow list", unlisted,
		"add them to sandbox.network.allowedDomains, or they never get the secret");
}

static void examine_switches(const struct examination *exam) {
	static const struct {
		enum key_id key;
		const char *detail, *remedy;
	} cautions[] = {
		{KEY_FILESYSTEM_DISABLED,
		 "Path rules are off: a command can edit the settings and widen its next run",
		 "unset sandbox.filesystem.disabled"},
		{KEY_HTTP_PROXY_PORT,
		 "Traffic through httpProxyPort is relayed untouched, so a command can sidestep "
		 "the host lists",
		 "make that proxy enforce them"},
		{KEY_SOCKS_PROXY_PORT,
		 "Traffic through socksProxyPort is relayed untouched, so a command can sidestep "
		 "the host lists",
		 "make that proxy enforce them"},
		{KEY_ALL_UNIX_SOCKETS,
		 "Every Unix socket is open, a container daemon's included, which undoes the "
		 "boundary",
		 "list the ones needed in sandbox.network.allowUnixSockets"},
		{KEY_LOCAL_BINDING,
		 "allowLocalBinding does nothing on Linux: commands can always listen inside",
		 "to reach them from the host use cordon.publishPorts; to reach the host, allow "
		 "localhost:PORT"},
		{KEY_NESTED_NAMESPACES,
		 "Nested user namespaces are allowed, so Landlock is off and more of the kernel is "
		 "exposed",
		 "unset cordon.allowNestedUserNamespaces when nothing needs it"},
		{KEY_CONNECT_BROKER,
		 "The connect broker is off: programs that ignore the proxy variables reach "
		 "nothing, and Unix sockets are refused",
		 "unset cordon.connectBroker"},
	};
	const struct settings *settings = exam->settings;

	for (size_t i = 0; i < COUNT(cautions); i++) {
		const struct key *key = &keys[cautions[i].key];

		if (key->type == TYPE_BOOL ? settings_flag(settings, cautions[i].key) !=
						     !!(key->flags & ON_BY_DEFAULT)
					   : settings_first(settings, cautions[i].key) != NULL)
			warn(exam, key->name, cautions[i].detail, cautions[i].remedy);
	}
	if (settings_flag(settings, KEY_ENABLED) && settings_flag(settings, KEY_CORDON_ENABLED))
		warn(exam, "Two sandboxes",
		     "cordon.enabled and sandbox.enabled are both on, so Claude Code's own sandbox "
		     "would enclose Cordon",
		     "cordon config set sandbox.enabled false");
}

static void examine_grants(const struct examination *exam) {
	static const char interpreters[] = "sh bash zsh dash fish python python3 node deno bun "
					   "perl ruby php env xargs sudo make npx";
	static const char daemons[] = "/run/docker.sock /var/run/docker.sock "
				      "/run/containerd/containerd.sock /run/podman/podman.sock";
	struct arena *arena = exam->arena;
	strings on_path = strings_split(arena, getenv("PATH") ?: "", ":");
	strings sockets = strings_split(arena, daemons, " ");
	strings writable = {0};
	strings open = {0};
	strings excluded = {0};

	vec_each (directory, &on_path)
		if ((*directory)[0] == '/' &&
		    !settings_flag(exam->settings, KEY_FILESYSTEM_DISABLED) &&
		    paths_state(exam->paths, path_real(arena, *directory)).access == MOUNT_WRITABLE)
			strings_add(arena, &writable, *directory);
	warn_of(exam, "Commands can write to a directory on PATH", writable,
		"what they put there runs outside the sandbox; deny it with denyWrite");
	settings_each (entry, exam->settings, KEY_UNIX_SOCKETS) {
		bool daemon = strstr(entry->path, "docker") != NULL ||
			      strstr(entry->path, "podman") != NULL;

		vec_each (socket, &sockets)
			daemon |= entry_covers(entry, *socket);
		if (daemon)
			strings_add(arena, &open, entry->text);
	}
	warn_of(exam, "A container daemon's socket is allowed", open,
		"it gives commands the whole host; remove it from allowUnixSockets");
	settings_each (entry, exam->settings, KEY_EXCLUDED_COMMANDS)
		if (entry->text[0] == '*' ||
		    (strchr(entry->text, '*') != NULL &&
		     text_among(arena_strndup(arena, entry->text, strcspn(entry->text, " :*")),
				interpreters)))
			strings_add(arena, &excluded, entry->text);
	warn_of(exam, "An excluded command can run any program", excluded,
		"it runs outside the sandbox; exclude something narrower");
	settings_each (entry, exam->settings, KEY_ALLOWED_DOMAINS)
		if (entry->host->kind == HOST_ANY)
			warn(exam, "Every host is allowed",
			     arena_printf(arena,
					  "\"%s\" allows every host, so commands can send what "
					  "they read anywhere",
					  entry->text),
			     "list the hosts that are needed");
}

static void examine_disk(const struct examination *exam) {
	strings stale = {0};

	vec_each (rule, &exam->paths->rules)
		if (((*rule)->kind == RULE_DENY_WRITE || (*rule)->kind == RULE_SEAL) &&
		    is_stale_mask_file((*rule)->path))
			strings_add(exam->arena, &stale, (*rule)->path);
	warn_of(exam, "Stale sandbox mask files left by a killed session", stale,
		"rm them while no other session runs in the project");
	vec_each (warning, &exam->paths->warnings)
		warn(exam, "Slow glob", *warning, "");
	for (enum key_id list = KEY_ALLOW_WRITE; list <= KEY_ALLOW_READ; list++)
		settings_each (entry, exam->settings, list)
			if (entry->pattern != NULL && text_starts(entry->pattern, "/**/"))
				warn(exam, "Glob from the root",
				     arena_printf(exam->arena,
						  "\"%s\" is expanded only in the working and "
						  "added directories",
						  entry->text),
				     "start it from the directory that you mean");
}

void findings_in_settings(struct arena *arena, findings *found, const struct preview *preview) {
	const struct settings *settings = preview->paths->settings;
	struct examination exam = {arena, found, preview->paths, settings};
	struct upstream upstream;
	struct error err = preview->failure;

	vec_each (notice, &settings->notices)
		vec_push(arena, found,
			 (struct finding){"Settings",
					  notice->level == NOTICE_FATAL ? FINDING_FAIL
									: FINDING_WARN,
					  notice->text, notice->cure});
	if (err.text[0] != '\0' || !hosts_find_upstream(arena, settings, &upstream, &err))
		vec_push(arena, found,
			 (struct finding){"Settings", FINDING_FAIL, arena_strdup(arena, err.text),
					  arena_strdup(arena, err.cure)});
	examine_entries(&exam);
	examine_credentials(&exam, preview);
	examine_switches(&exam);
	examine_grants(&exam);
	examine_disk(&exam);
}

void findings_in_kernel(struct arena *arena, findings *found, const struct settings *settings) {
	probes results = probe_all(arena, settings_flag(settings, KEY_WEAKER_NESTED));

	vec_each (probe, &results) {
		enum finding_status lacking = probe->required ? FINDING_FAIL : FINDING_WARN;
		const char *detail = arena_printf(
			arena, "%s: %s", probe->required ? "required" : "optional", probe->detail);

		vec_push(arena, found,
			 (struct finding){probe->name, probe->works ? FINDING_OK : lacking, detail,
					  probe->remedy});
	}
}
