/* findings.c: what is wrong with the settings or the machine, or may not be what was meant. */
#include "engine/explain/findings.h"

#include <string.h>

#include "engine/explain/protections.h"
#include "engine/policy/upstream.h"
#include "engine/settings/credentials.h"
#include "engine/settings/describe.h"
#include "engine/settings/entry_host.h"
#include "engine/settings/save.h"
#include "engine/settings/trust.h"
#include "platform/base/path.h"
#include "platform/base/programs.h"
#include "platform/base/text.h"
#include "platform/probe.h"

struct exam {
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

const char *finding_sentence(struct arena *arena, const struct finding *finding) {
	return finding->continues_name
		       ? arena_printf(arena, "%s: %s", finding->name, finding->detail)
		       : finding->detail;
}

bool findings_pass(const findings *found) {
	vec_each (finding, found)
		if (finding->status == FINDING_FAIL)
			return false;
	return true;
}

static void warn(const struct exam *exam, const char *name, const char *detail, const char *cure) {
	vec_push(exam->arena, exam->found, (struct finding){name, FINDING_WARN, detail, cure});
}

/* The detail makes sense only after the name. */
static void warn_under(const struct exam *exam, const char *name, const char *detail,
		       const char *cure) {
	vec_push(exam->arena, exam->found,
		 (struct finding){name, FINDING_WARN, detail, cure, .continues_name = true});
}

/* Names up to three items and counts the rest. Says nothing for none. */
static void warn_of(const struct exam *exam, const char *name, strings items, const char *cure) {
	size_t rest = items.count > 3 ? items.count - 3 : 0;

	if (items.count == 0)
		return;
	items.count -= rest;
	warn_under(exam, name,
		   arena_printf(exam->arena, "%s%s", strings_join(exam->arena, &items, ", "),
				rest > 0 ? arena_printf(exam->arena, " and %zu more", rest) : ""),
		   cure);
}

static bool is_unreliable(const struct entry *entry) {
	const char *host = entry->specifier ?: entry->text;

	if (entry->host != NULL && entry->host->kind == HOST_RANGE)
		return false;
	host += text_starts(host, "domain:") ? strlen("domain:") : 0;
	return host_entry_is_ambiguous(host) || strpbrk(host, "@/?#") != NULL ||
	       (host[0] == '[' && strchr(host, '*') != NULL);
}

static void examine_entries(const struct exam *exam) {
	const struct settings *settings = exam->settings;
	entries pending = trust_pending(exam->arena, settings);
	strings unreliable = {0};
	strings ignored = {0};
	strings untrusted = {0};
	strings missing = {0};

	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		settings_each_written (entry, settings, list) {
			const char *value = entry_value(exam->arena, settings, entry);

			if (keys[list].type == TYPE_HOST && is_unreliable(entry))
				strings_add(exam->arena, &unreliable, value);
			if (entry->ignored != NULL && !entry->overridden && !entry->untrusted &&
			    !entry->alternative)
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

static void examine_credentials(const struct exam *exam, const struct preview *preview) {
	strings unmatchable = {0};
	strings unlisted = {0};
	struct host_pattern pattern;

	vec_each (warning, &preview->secrets.warnings) {
		if (warning->subject != NULL)
			warn_under(exam, warning->subject, warning->problem, warning->cure ?: "");
		else
			warn(exam, "Credentials", warning->problem, warning->cure ?: "");
	}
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

static void examine_switches(const struct exam *exam) {
	static const struct {
		enum key_id key;
		const char *detail, *cure;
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
			warn(exam, key->name, cautions[i].detail, cautions[i].cure);
	}
	if (settings_flag(settings, KEY_ENABLED) && settings_flag(settings, KEY_CORDON_ENABLED) &&
	    entry_scope_file(settings_first(settings, KEY_CORDON_ENABLED)) != NULL)
		warn(exam, "Two sandboxes",
		     "cordon.enabled and sandbox.enabled are both on, so Claude Code's own sandbox "
		     "would enclose Cordon",
		     "cordon config set sandbox.enabled false");
}

static void examine_search_path(const struct exam *exam) {
	struct arena *arena = exam->arena;
	strings on_path = program_directories(arena);
	strings writable = {0};

	vec_each (directory, &on_path)
		if (!settings_flag(exam->settings, KEY_FILESYSTEM_DISABLED) &&
		    paths_state(exam->paths, path_real(arena, *directory)).access ==
			    ACCESS_WRITABLE)
			strings_add(arena, &writable, *directory);
	warn_of(exam, "Commands can write to a directory on PATH", writable,
		"what they put there runs outside the sandbox; deny it with denyWrite");
}

static void examine_sockets(const struct exam *exam) {
	static const char daemons[] = "/run/docker.sock /var/run/docker.sock "
				      "/run/containerd/containerd.sock /run/podman/podman.sock";
	struct arena *arena = exam->arena;
	strings sockets = strings_split(arena, daemons, " ");
	strings open = {0};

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
}

static void examine_exclusions(const struct exam *exam) {
	static const char interpreters[] = "sh bash zsh dash fish python python3 node deno bun "
					   "perl ruby php env xargs sudo make npx";
	struct arena *arena = exam->arena;
	strings excluded = {0};

	settings_each (entry, exam->settings, KEY_EXCLUDED_COMMANDS)
		if (entry->text[0] == '*' ||
		    (strchr(entry->text, '*') != NULL &&
		     text_among(arena_strndup(arena, entry->text, strcspn(entry->text, " :*")),
				interpreters)))
			strings_add(arena, &excluded, entry->text);
	warn_of(exam, "An excluded command can run any program", excluded,
		"it runs outside the sandbox; exclude something narrower");
}

static void examine_hosts(const struct exam *exam) {
	struct arena *arena = exam->arena;

	settings_each (entry, exam->settings, KEY_ALLOWED_DOMAINS)
		if (entry->host->kind == HOST_ANY)
			warn(exam, "Every host is allowed",
			     arena_printf(arena,
					  "\"%s\" allows every host, so commands can send what "
					  "they read anywhere",
					  entry->text),
			     "list the hosts that are needed");
}

static void examine_disk(const struct exam *exam) {
	strings stale = {0};
	strings from_root = {0};

	vec_each (rule, &exam->paths->rules)
		if (((*rule)->kind == RULE_DENY_WRITE || (*rule)->kind == RULE_SEAL) &&
		    is_stale_mask_file((*rule)->path))
			strings_add(exam->arena, &stale, (*rule)->path);
	warn_of(exam, "Stale sandbox mask files left by a killed session", stale,
		"rm them while no other session runs in the project");
	vec_each (warning, &exam->paths->warnings)
		warn(exam, "Path rules", *warning, "");
	for (enum key_id list = KEY_ALLOW_WRITE; list <= KEY_ALLOW_READ; list++)
		settings_each (entry, exam->settings, list)
			if (entry->pattern != NULL && text_starts(entry->pattern, "/**/"))
				strings_add(exam->arena, &from_root, entry->text);
	warn_of(exam, "A glob from the root is expanded only in the working and added directories",
		from_root, "start it from the directory that you mean");
}

void findings_in_settings(struct arena *arena, findings *found, const struct preview *preview) {
	const struct settings *settings = preview->paths->settings;
	struct exam exam = {arena, found, preview->paths, settings};
	struct upstream upstream;
	struct error err = preview->failure;
	notices folded = notices_fold(arena, &settings->notices);

	vec_each (notice, &folded)
		vec_push(arena, found,
			 (struct finding){"Settings",
					  notice->level == NOTICE_FATAL ? FINDING_FAIL
									: FINDING_WARN,
					  notice_text(arena, notice), notice->cure ?: ""});
	if (err.text[0] != '\0' || !upstream_find(arena, settings, &upstream, &err))
		vec_push(arena, found,
			 (struct finding){"Settings", FINDING_FAIL, arena_strdup(arena, err.text),
					  arena_strdup(arena, err.cure)});
	examine_entries(&exam);
	examine_credentials(&exam, preview);
	examine_switches(&exam);
	examine_search_path(&exam);
	examine_sockets(&exam);
	examine_exclusions(&exam);
	examine_hosts(&exam);
	examine_disk(&exam);
	findings_in_protections(arena, found, preview->paths);
}

void findings_in_kernel(struct arena *arena, findings *found, const struct settings *settings) {
	probes results = probe_all(arena, settings_flag(settings, KEY_WEAKER_NESTED));

	vec_each (probe, &results) {
		enum finding_status lacking = probe->required ? FINDING_FAIL : FINDING_WARN;
		const char *detail = arena_printf(
			arena, "%s: %s", probe->required ? "required" : "optional", probe->detail);

		vec_push(arena, found,
			 (struct finding){probe->name, probe->works ? FINDING_OK : lacking, detail,
					  probe->cure});
	}
}
