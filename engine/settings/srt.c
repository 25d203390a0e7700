/* srt.c: the settings file of srt, the sandbox runtime. All that differs for it is here. */
#include "engine/settings/srt.h"

#include <string.h>

#include "engine/settings/credentials.h"
#include "engine/settings/entry.h"
#include "engine/settings/notices.h"
#include "engine/settings/request_rule.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

#define TEMP "/tmp/claude"

static const char *advise(struct arena *arena, UNUSED enum scope scope, enum key_id key,
			  const char *value) {
	return arena_printf(arena, "add \"%s\" to %s", value,
			    dialect_spell(&srt_dialect, keys[key].name));
}

static bool read_unknown(struct settings *settings, const struct source *source, const char *group,
			 const struct node *member) {
	static const char meaningless[] = "allowPty allowLocalPorts seccomp javaAgentJarPath "
					  "windows allowPlaintextHeaderSet ruleCallbacks";
	const char *name = member->value->string;

	if (!text_equal(group, "sandbox.network") || !text_equal(name, "filterRequest"))
		return text_among(name, meaningless);
	notice_add(settings, NOTICE_FATAL, source, member,
		   "network.%s is a function, which needs srt's library", name)
		->cure = "remove it, or run this command with srt itself";
	return true;
}

static bool is_valid_pattern(const struct host_pattern *pattern, bool restricts) {
	if (pattern->kind == HOST_ANY || pattern->kind == HOST_WILDCARD)
		return restricts;
	return pattern->host.is_address || strchr(pattern->host.name, '.') != NULL ||
	       (pattern->kind == HOST_EXACT && text_equal(pattern->host.name, "localhost"));
}

static bool accepts_host(const struct entry *entry) {
	struct host_pattern pattern;

	return host_pattern_parse(&pattern, entry->text) &&
	       is_valid_pattern(&pattern, entry->list != KEY_ALLOWED_DOMAINS);
}

static bool accepts_targets(const request_targets *targets, bool restricts) {
	vec_each (target, targets)
		if (target->host != NULL && !is_valid_pattern(target->host, restricts) &&
		    !(restricts && target->host->kind == HOST_SUBDOMAINS))
			return false;
	return true;
}

static void check_request_rules(struct settings *settings, enum key_id list) {
	settings_each (entry, settings, list)
		if (!accepts_targets(&entry->request->targets, entry_restricts(entry)) ||
		    !accepts_targets(&entry->request->exceptions, false))
			entry_notice(settings, NOTICE_FATAL, entry,
				     "%s has a domain pattern that is not valid", entry->text);
}

static void check_hosts(struct settings *settings, enum key_id list) {
	settings_each_written (entry, settings, list)
		if (!accepts_host(entry))
			entry_reject(settings, entry,
				     arena_printf(&settings->arena,
						  "\"%s\" is not a valid domain pattern",
						  entry->text));
}

static void check_masks(struct settings *settings, enum key_id list) {
	bool can_inject = settings_first(settings, KEY_TLS) != NULL ||
			  settings_flag(settings, KEY_PLAINTEXT_INJECT);

	settings_each (entry, settings, list) {
		if (entry->credential->mask && !can_inject)
			notice_add(settings, NOTICE_FATAL, entry->source, entry->node,
				   "masking %s needs network.tlsTerminate or "
				   "credentials.allowPlaintextInject",
				   entry->text);
		vec_each (host, &entry->credential->inject_hosts)
			if (!settings_allow_inject_host(settings, *host))
				notice_add(settings, NOTICE_FATAL, entry->source, entry->node,
					   "injectHosts names %s, which network.allowedDomains "
					   "does not allow",
					   *host);
	}
}

static void check_document(struct settings *settings, const struct source *source) {
	const struct node *root = source->document.root;

	if (node_member(root, "network") == NULL || node_member(root, "filesystem") == NULL)
		notice_add(settings, NOTICE_FATAL, source, NULL,
			   "an srt file needs both \"network\" and \"filesystem\"");
}

static void check_mitm_proxy(struct settings *settings) {
	const struct entry *socket = settings_first(settings, KEY_SRT_MITM_SOCKET);
	const struct entry *domain = settings_first(settings, KEY_SRT_MITM_DOMAINS);

	if ((socket == NULL) != (domain == NULL))
		entry_notice(settings, NOTICE_FATAL, socket ?: domain,
			     "mitmProxy needs both socketPath and domains");
	else if (socket != NULL && settings_first(settings, KEY_TLS) != NULL)
		entry_notice(settings, NOTICE_FATAL, socket,
			     "it cannot be combined with tlsTerminate");
	else if (socket != NULL) /* or the command could put a link to any other socket there */
		entry_derive(settings, socket, KEY_DENY_WRITE);
}

static void check_entries(struct settings *settings) {
	const struct entry *usual = settings_first(settings, KEY_SRT_DEFAULT);

	if (usual != NULL && text_equal(usual->text, "allow"))
		entry_notice(settings, NOTICE_FATAL, usual,
			     "\"allow\" is for macOS only, as in srt")
			->cure = "for files alone, set filesystem.default";
	check_mitm_proxy(settings);
	for (enum key_id list = 0; list < KEY_COUNT; list++) {
		if (keys[list].type == TYPE_HOST)
			check_hosts(settings, list);
		else if (keys[list].type == TYPE_REQUEST && (keys[list].flags & SRT_ONLY))
			check_request_rules(settings, list);
		else if (keys[list].type == TYPE_CREDENTIAL)
			check_masks(settings, list);
	}
}

/* The working directory is not among them. */
static struct default_grants default_grants(struct arena *arena, const struct places *places) {
	static const char *const logs[] = {".npm/_logs", ".claude/debug"};
	const char *temp = env_value("CLAUDE_CODE_TMPDIR") ?: env_value("CLAUDE_TMPDIR");
	struct default_grants grants = {.temp = temp ?: TEMP};

	if ((mkdir(TEMP, 0700) == 0 || errno == EEXIST) && S_ISDIR(file_type(TEMP)))
		vec_push(arena, &grants.list,
			 (struct default_grant){path_real(arena, TEMP), "temp directory", true});
	for (size_t i = 0; i < COUNT(logs); i++) {
		struct resolved log = path_resolve(arena, path_join(arena, places->home, logs[i]));

		if (log.type != 0 && log.links.count == 0)
			vec_push(arena, &grants.list,
				 (struct default_grant){log.path, "log directory"});
	}
	return grants;
}

const struct dialect srt_dialect = {
	.root = "sandbox",
	.path_objects = true,
	.strict = true,
	.standalone = true,
	.plain_http_proxy_variables = "http_proxy HTTP_PROXY",
	.advise = advise,
	.read_unknown = read_unknown,
	.check_document = check_document,
	.check_entries = check_entries,
	.default_grants = default_grants,
};
