/* overview.c: the whole policy as rows. */
#include "engine/explain/overview.h"

#include <string.h>

#include "engine/explain/idle.h"
#include "engine/policy/hosts.h"
#include "engine/policy/protect.h"
#include "engine/policy/upstream.h"
#include "engine/settings/describe.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

struct builder {
	struct arena *arena;
	const struct paths *paths;
	const struct settings *settings;
	overview sections;
};

static void begin(struct builder *builder, const char *title, enum key_id key, const char *empty) {
	vec_push(builder->arena, &builder->sections, (struct overview_section){title, key, empty});
}

static struct overview_section *last_section(const struct builder *builder) {
	return &builder->sections.items[builder->sections.count - 1];
}

static void add(struct builder *builder, struct overview_row row) {
	vec_push(builder->arena, &last_section(builder)->rows, row);
}

static const char *leaf_name(enum key_id key) {
	const char *dot = strrchr(keys[key].name, '.');

	return dot != NULL ? dot + 1 : keys[key].name;
}

/* The scope, the profile if there is one, and then the remark. */
static const char *scope_note(const struct builder *builder, const struct entry *entry,
			      const char *remark) {
	const struct source *source = entry->source;

	if (source->profile != NULL)
		remark = arena_printf(builder->arena, "profile %s%s%s", source->profile,
				      remark[0] != '\0' ? ": " : "", remark);
	return arena_printf(builder->arena, "%-8s %s", scope_names[source->scope], remark);
}

static const char *origin_note(const struct builder *builder, const struct entry *entry) {
	bool from_rule = keys[entry->key].type == TYPE_RULE && entry->key != entry->list;

	return scope_note(builder, entry, from_rule ? entry->text : leaf_name(entry->key));
}

static const char *short_path(const struct builder *builder, const char *path) {
	return path_abbreviate(builder->arena, path, builder->settings->places.home);
}

const char *overview_row_text(struct arena *arena, const struct overview_row *row) {
	return row->cure != NULL ? arena_printf(arena, "%s; %s", row->text, row->cure) : row->text;
}

strings overview_mode(struct arena *arena, const struct settings *settings) {
	strings states = {0};

	vec_push(arena, &states, settings_sandbox_enabled(settings) ? "sandbox on" : "sandbox off");
	if (settings_sandbox_enabled(settings))
		vec_push(arena, &states,
			 settings_flag(settings, KEY_AUTO_ALLOW) && !settings->scrub
				 ? "auto-allow"
				 : "regular permissions");
	return states;
}

static void add_findings(struct builder *builder, const findings *found, bool faults) {
	begin(builder, faults ? "Faults: nothing runs until these are corrected" : "Cautions",
	      KEY_COUNT, NULL);
	last_section(builder)->leads = faults;
	vec_each (finding, found)
		if ((finding->status == FINDING_FAIL) == faults && !finding->listed_elsewhere)
			add(builder,
			    (struct overview_row){finding_sentence(builder->arena, finding), "",
						  .tone = faults ? TONE_FAULT : TONE_CAUTION,
						  .cure = finding->cure[0] != '\0' ? finding->cure
										   : NULL});
}

static void add_summary(struct builder *builder) {
	const struct settings *settings = builder->settings;
	strings mode = overview_mode(builder->arena, settings);
	bool strict = !settings_flag(settings, KEY_ALLOW_UNSANDBOXED);

	begin(builder, "Summary", KEY_COUNT, NULL);
	last_section(builder)->leads = true;
	add(builder,
	    (struct overview_row){arena_printf(builder->arena, "Setting sources: %s",
					       settings_sources_line(builder->arena, settings)),
				  ""});
	add(builder,
	    (struct overview_row){arena_printf(builder->arena,
					       "An agent's calls: %s; %s%s; permission mode %s",
					       strings_join(builder->arena, &mode, ", "),
					       strict ? "strict" : "unsandboxed fallback",
					       settings->admin_required ? "; admin-required" : "",
					       mode_names[settings->mode]),
				  ""});
}

bool overview_lists_rule(const struct paths *paths, const struct path_rule *rule,
			 enum key_id section) {
	switch (section) {
	case KEY_ALLOW_WRITE:
		return rule_grants(rule) &&
		       paths_state(paths, rule->path).access == ACCESS_WRITABLE;
	case KEY_DENY_WRITE:
		return rule_denies_within_allowed(paths, rule);
	case KEY_DENY_READ:
		return (rule->kind == RULE_DENY_READ || rule->kind == RULE_BLOCK ||
			rule->kind == RULE_SECRET) &&
		       paths_state(paths, rule->path).hidden != NULL;
	default:
		return rule->kind == RULE_ALLOW_READ || rule->kind == RULE_UNBLOCK;
	}
}

/* The matches of all globs come mixed, in the order of the walk. */
static void add_glob(struct builder *builder, const struct entry *entry, enum key_id section) {
	struct arena *arena = builder->arena;
	strings matches = {0};

	vec_each (rule, &builder->paths->rules)
		if ((*rule)->entry == entry && overview_lists_rule(builder->paths, *rule, section))
			vec_push(arena, &matches, short_path(builder, (*rule)->path));
	if (matches.count == 0)
		return;

	const char *head = arena_printf(arena, "%s  (%zu %s)", short_path(builder, entry->path),
					matches.count, matches.count == 1 ? "match" : "matches");
	add(builder, (struct overview_row){head, origin_note(builder, entry), .entry = entry});
	strings_sort(&matches);
	vec_each (match, &matches)
		add(builder, (struct overview_row){*match, "", .entry = entry, .tone = TONE_MUTED,
						   .nested = true});
}

static void add_globs(struct builder *builder, enum key_id list, enum key_id section) {
	settings_each (entry, builder->settings, list)
		if (entry->pattern != NULL)
			add_glob(builder, entry, section);
}

static const char *absence_note(const struct path_rule *rule) {
	if (!rule->absent)
		return "";
	return rule->if_absent == ABSENT_QUARANTINE ? "; absent, and quarantined if it appears"
						    : "; absent, and cannot be created";
}

/* Git's are the denies that people run into, and those in the repository most of all. */
static int rank_of(const struct path_rule *rule) {
	if (strstr(rule->path, "/.git/") != NULL)
		return rule->absent ? 1 : 0;
	return text_equal(rule->why, WHY_GIT) ? 2 : 3;
}

static void add_built_in_paths(struct builder *builder, enum key_id section) {
	enum { RANKS = 4 };

	for (int rank = 0; rank < RANKS; rank++) {
		vec_each (each, &builder->paths->rules) {
			const struct path_rule *rule = *each;

			if (rule->entry != NULL || rank_of(rule) != rank ||
			    !overview_lists_rule(builder->paths, rule, section))
				continue;
			const char *detail =
				arena_printf(builder->arena, "%s%s", rule->why, absence_note(rule));
			add(builder, (struct overview_row){short_path(builder, rule->path),
							   rule->why, detail});
		}
	}
}

static void add_written_paths(struct builder *builder, enum key_id section) {
	const strings *added = &builder->settings->options->added_directories;

	vec_each (rule, &builder->paths->rules) {
		const struct entry *entry = (*rule)->entry;

		if (entry == NULL || entry->pattern != NULL ||
		    !overview_lists_rule(builder->paths, *rule, section))
			continue;
		struct overview_row row = {short_path(builder, (*rule)->path),
					   origin_note(builder, entry), .entry = entry};
		if (entry->source->file == NULL && strings_contain(added, entry->text)) {
			row.session_directory = entry->text;
			row.note = "session  added directory";
		}
		add(builder, row);
	}
	add_globs(builder, section, section);
	if (section == KEY_DENY_READ)
		add_globs(builder, KEY_CREDENTIAL_FILES, section);
}

static void add_paths(struct builder *builder, const char *title, enum key_id section,
		      const char *empty) {
	begin(builder, title, section, empty);
	add_written_paths(builder, section);
	add_built_in_paths(builder, section);
}

static const char *credential_note(struct arena *arena, const struct credential *credential) {
	if (!credential->mask)
		return "deny";
	if (!credential->has_inject_hosts)
		return "mask; goes to any allowed domain";
	return arena_printf(arena, "mask; goes to %s",
			    strings_join(arena, &credential->inject_hosts, ", "));
}

static void add_entries(struct builder *builder, enum key_id list) {
	struct arena *arena = builder->arena;

	settings_each (entry, builder->settings, list) {
		const char *text = entry_value(arena, builder->settings, entry);

		if (entry->host != NULL && entry->request == NULL)
			text = entry->reading;
		else if (entry->alternative)
			continue;
		if (list == KEY_ALLOWED_DOMAINS && entry->host != NULL && entry_is_host_port(entry))
			text = arena_printf(arena, "%s  (port %u inside leads to the host's)", text,
					    entry->host->port);
		if (entry->credential != NULL)
			text = arena_printf(arena, "%s  (%s)", text,
					    credential_note(arena, entry->credential));
		add(builder,
		    (struct overview_row){text, origin_note(builder, entry), .entry = entry});
	}
}

static bool has_section(enum key_id key) {
	return keys[key].type == TYPE_RULE || keys[key].type == TYPE_CREDENTIAL ||
	       (key >= KEY_ALLOW_WRITE && key <= KEY_ALLOW_READ) || key == KEY_ALLOWED_DOMAINS ||
	       key == KEY_DENIED_DOMAINS || key == KEY_UNIX_SOCKETS ||
	       key == KEY_EXCLUDED_COMMANDS || key == KEY_ADDITIONAL_DIRECTORIES ||
	       (key >= KEY_REQUEST_ALLOW_READ && key <= KEY_REQUEST_DENY_WRITE);
}

static void add_setting(struct builder *builder, const struct entry *entry) {
	struct arena *arena = builder->arena;
	const struct key *key = &keys[entry->key];
	bool idle = key->flags & NO_EFFECT;
	const char *value =
		key->type == TYPE_GROUP ? "on" : entry_value(arena, builder->settings, entry);
	const char *note = scope_note(builder, entry, idle ? "no effect here" : "");

	add(builder, (struct overview_row){arena_printf(arena, "%s %s", key->name, value), note,
					   .entry = entry, .tone = idle ? TONE_MUTED : TONE_PLAIN});
}

static void add_other(struct builder *builder) {
	struct arena *arena = builder->arena;
	struct upstream upstream;
	struct error err;

	begin(builder, "Other settings", KEY_COUNT, "all at their defaults");
	if (upstream_find(arena, builder->settings, &upstream, &err) &&
	    upstream.for_tunnels.port != 0) {
		const char *proxy =
			host_format(arena, &upstream.for_tunnels.host, upstream.for_tunnels.port);

		add(builder, (struct overview_row){arena_printf(arena, "upstream proxy %s", proxy),
						   "from the proxy variables"});
	}
	for (enum key_id key = 0; key < KEY_COUNT; key++)
		settings_each (entry, builder->settings, key)
			if (!has_section(key) && !entry->alternative)
				add_setting(builder, entry);
}

static void add_idle(struct builder *builder, const struct idle_entry *idle) {
	struct arena *arena = builder->arena;
	const struct entry *entry = idle->entry;
	const char *text = arena_printf(arena, "%s \"%s\"", leaf_name(entry->key),
					entry_value(arena, builder->settings, entry));
	const char *note = scope_note(builder, entry, idle->reason);

	add(builder, (struct overview_row){text, note, idle->reason, entry,
					   entry->untrusted ? TONE_CAUTION : TONE_MUTED});
}

static void add_ignored(struct builder *builder, const char *title, const idle_entries *idle,
			bool untrusted) {

	begin(builder, title, KEY_COUNT, NULL);
	vec_each (each, idle)
		if (each->entry->untrusted == untrusted)
			add_idle(builder, each);
}

static void add_network(struct builder *builder) {
	begin(builder, "Allowed hosts", KEY_ALLOWED_DOMAINS,
	      hosts_locked(builder->settings) ? "none, and the list is locked"
					      : "none: Cordon asks about each host");
	add_entries(builder, KEY_ALLOWED_DOMAINS);

	begin(builder, "Denied hosts", KEY_DENIED_DOMAINS, "none");
	add_entries(builder, KEY_DENIED_DOMAINS);
	begin(builder, "Request rules", KEY_REQUEST_ALLOW_READ, "none: hosts get any request");
	for (enum key_id list = KEY_REQUEST_DENY_WRITE; list >= KEY_REQUEST_ALLOW_READ; list--)
		add_entries(builder, list);
}

overview overview_build(struct arena *arena, const struct paths *paths, const findings *found) {
	struct builder builder = {arena, paths, paths->settings};
	idle_entries idle = idle_find(arena, paths);

	add_findings(&builder, found, true);
	add_summary(&builder);
	add_ignored(&builder, "Waiting for your trust", &idle, true);

	add_network(&builder);
	add_paths(&builder, "Writable", KEY_ALLOW_WRITE, "nothing");
	begin(&builder, "Denied writes", KEY_DENY_WRITE, NULL);
	add_written_paths(&builder, KEY_DENY_WRITE);
	add_paths(&builder, "Hidden", KEY_DENY_READ, "nothing: commands can read all that you can");
	add_paths(&builder, "Opened again", KEY_ALLOW_READ, NULL);
	begin(&builder, "Unix sockets", KEY_UNIX_SOCKETS,
	      settings_flag(paths->settings, KEY_ALL_UNIX_SOCKETS) ? "all"
								   : "only a command's own");
	add_entries(&builder, KEY_UNIX_SOCKETS);
	begin(&builder, "Credentials", KEY_CREDENTIAL_VARIABLES, "none listed");
	add_entries(&builder, KEY_CREDENTIAL_VARIABLES);
	add_entries(&builder, KEY_CREDENTIAL_FILES);
	begin(&builder, "Excluded commands", KEY_EXCLUDED_COMMANDS, "none");
	add_entries(&builder, KEY_EXCLUDED_COMMANDS);
	begin(&builder, "Permission rules", KEY_ALLOW, "none");
	for (enum key_id list = KEY_DENY; list >= KEY_ALLOW; list--)
		add_entries(&builder, list);
	add_other(&builder);
	add_ignored(&builder, "Ignored", &idle, false);
	add_findings(&builder, found, false);
	/* Last, since it is long. */
	begin(&builder, "Denied within allowed", KEY_DENY_WRITE, "nothing");
	add_built_in_paths(&builder, KEY_DENY_WRITE);
	return builder.sections;
}

static void add_session_hosts(struct arena *arena, struct overview_section *section,
			      const strings *hosts, const char *note) {
	vec_each (host, hosts) {
		const char *name = arena_strdup(arena, *host);

		vec_push(arena, &section->rows,
			 (struct overview_row){name, note, .session_host = name});
	}
}

struct overview_section overview_with_grants(struct arena *arena,
					     const struct overview_section *section,
					     const struct host_grants *grants) {
	if (section->key != KEY_ALLOWED_DOMAINS)
		return *section;

	struct overview_section all = {section->title, section->key, section->empty};

	add_session_hosts(arena, &all, &grants->approved,
			  "session  approved until the panel closes");
	add_session_hosts(arena, &all, &grants->read_only,
			  "session  reads only, until the panel closes");
	vec_each (row, &section->rows)
		vec_push(arena, &all.rows, *row);
	return all;
}
