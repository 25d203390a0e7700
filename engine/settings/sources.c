/* sources.c: finding and parsing the documents of each scope. */
#include "engine/settings/sources.h"

#include <string.h>
#include <unistd.h>

#include "engine/settings/bot_env.h"
#include "engine/settings/dialect.h"
#include "engine/settings/entry_reader.h"
#include "engine/settings/notices.h"
#include "engine/settings/profiles.h"
#include "engine/settings/trust_record.h"
#include "platform/base/directory.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/sandbox.h"

#define DROP_INS MANAGED_DIRECTORY "/managed-settings.d"

struct finder {
	struct settings *settings;
	const struct settings *previous;
};

static struct stat stamp_of(const char *path) {
	struct stat stamp;

	return stat(path, &stamp) == 0 ? stamp : (struct stat){0};
}

static bool has_changed(const char *path, const struct stat *then) {
	struct stat now = stamp_of(path);

	return !same_file(&now, then) || now.st_size != then->st_size ||
	       memcmp(&now.st_ctim, &then->st_ctim, sizeof(now.st_ctim)) != 0;
}

static bool find_hook(struct arena *arena, const struct settings *settings, strings *files) {
	const struct settings_options *options = settings->options;

	return !options->agent_defaults && options->has_hook != NULL &&
	       options->has_hook(arena, &settings->places, files);
}

bool settings_stale(const struct settings *settings) {
	auto_arena struct arena arena = {0};

	vec_each (source, &settings->sources)
		if ((*source)->file != NULL && has_changed((*source)->file, &(*source)->stamp))
			return true;
	return find_hook(&arena, settings, &(strings){0}) != settings->has_hook ||
	       has_changed(DROP_INS, &settings->drop_ins_stamp) ||
	       has_changed(trust_file(&arena, &settings->places), &settings->trust_stamp);
}

static struct source *add_source(struct settings *settings, enum scope scope, const char *file,
				 const char *base) {
	struct source *source = arena_new(&settings->arena, struct source);

	*source = (struct source){.scope = scope, .file = file, .base = base};
	vec_push(&settings->arena, &settings->sources, source);
	return source;
}

static bool parse(struct settings *settings, struct source *source, const char *bytes, size_t size,
		  struct error *err) {
	document_free(&source->document);
	source->present = true;
	if (!path_within(settings->places.working, source->base)) /* or it is real already */
		source->base = path_real(&settings->arena, source->base);
	return document_parse(&source->document, bytes, size, err);
}

static void add_text(struct settings *settings, const char *text) {
	struct source *source = add_source(settings, SCOPE_FLAG, NULL, settings->places.working);
	struct error err;

	if (!parse(settings, source, text, strlen(text), &err))
		notice_add(settings, NOTICE_FATAL, NULL, NULL, "--settings:%s", err.text);
}

/* Reads the file into source->bytes. Absence is a fault only if the file is required. */
static bool fetch(struct source *source, bool required, struct error *err) {
	source->present = stat(source->file, &source->stamp) == 0 &&
			  file_read(source->file, &source->bytes, MAX_DOCUMENT);
	if (source->present)
		return true;

	int code = errno;
	/* Sandboxes hold an absent file with a placeholder, or with /dev/null. */
	bool held = S_ISCHR(source->stamp.st_mode) ||
		    ((code == EISDIR || code == ENXIO) &&
		     (is_placeholder(source->file) || errno == ENOENT));
	if (!required && (code == ENOENT || code == ENOTDIR || held))
		return true;
	if (code == EFBIG)
		return error_set(err, 0, " larger than 2 MiB");
	return error_set(err, 0, " %s", code == EINVAL ? "not a regular file" : strerror(code));
}

/* Whether a document is good by itself. */
static bool is_sound(const struct settings *settings, const struct source *source) {
	struct settings trial = {.options = settings->options, .places = settings->places};
	struct error err;

	source_read(&trial, source);
	bool sound = settings_usable(&trial, &err);
	arena_free(&trial.arena);
	return sound;
}

static const struct source *earlier(const struct settings *previous, const char *file) {
	for (size_t i = 0; previous != NULL && i < previous->sources.count; i++)
		if (text_equal(previous->sources.items[i]->file, file))
			return previous->sources.items[i];
	return NULL;
}

static struct source *load_file(const struct finder *finder, enum scope scope, const char *file,
				const char *base, bool required) {
	struct settings *settings = finder->settings;
	struct source *source = add_source(settings, scope, file, base);
	const struct source *before = earlier(finder->previous, file);
	struct error err;
	bool good = fetch(source, required, &err) &&
		    (!source->present ||
		     parse(settings, source, source->bytes.data, source->bytes.length, &err));

	if (finder->previous == NULL) {
		if (!good) {
			source->fault = arena_strdup(&settings->arena, err.text);
			notice_add(settings, NOTICE_FATAL, NULL, NULL, "%s:%s", file, err.text);
		}
		return source;
	}
	/* An editor may empty the file before it writes it, so empty counts as vanished. */
	bool had_content = before != NULL && before->document.root != NULL;
	if (good && (source->document.root != NULL ? is_sound(settings, source) : !had_content))
		return source;
	buffer_truncate(&source->bytes, 0);
	if (had_content)
		buffer_add(&source->bytes, before->bytes.data, before->bytes.length);
	parse(settings, source, source->bytes.data, source->bytes.length, &err);
	notice_add(settings, NOTICE_WARNING, source, NULL,
		   "now invalid or gone; this command keeps its last good content")
		->insistent = true;
	return source;
}

static struct source *add_file(const struct finder *finder, enum scope scope, const char *file,
			       const char *base) {
	return load_file(finder, scope, file, base, scope == SCOPE_FLAG);
}

static void add_managed(const struct finder *finder) {
	struct settings *settings = finder->settings;
	struct arena *arena = &settings->arena;
	strings names = {0};

	if (stat(DROP_INS, &settings->drop_ins_stamp) == 0 && access(DROP_INS, R_OK | X_OK) == 0)
		names = directory_names(arena, DROP_INS);
	else if (errno != ENOENT && errno != ENOTDIR)
		notice_add(settings, NOTICE_FATAL, NULL, NULL, DROP_INS ": %s", strerror(errno));
	for (size_t i = 0; finder->previous != NULL && i < finder->previous->sources.count; i++) {
		const char *file = finder->previous->sources.items[i]->file;

		if (file != NULL && path_within(file, DROP_INS))
			strings_add(arena, &names, arena_strdup(arena, path_name(file)));
	}
	strings_sort(&names);
	for (size_t i = names.count; i-- > 0;)
		if (names.items[i][0] != '.' && text_ends(names.items[i], ".json"))
			add_file(finder, SCOPE_MANAGED, path_join(arena, DROP_INS, names.items[i]),
				 MANAGED_DIRECTORY);
	add_file(finder, SCOPE_MANAGED, MANAGED_DIRECTORY "/managed-settings.json",
		 MANAGED_DIRECTORY);
}

static void add_options(struct settings *settings) {
	const struct settings_options *options = settings->options;
	auto_json cJSON *root = must(cJSON_CreateObject());

	if (options->allowed_hosts.count > 0)
		json_put_strings(json_object_at(json_object_at(root, "sandbox"), "network"),
				 "allowedDomains", &options->allowed_hosts);
	if (options->added_directories.count > 0)
		json_put_strings(json_object_at(root, "permissions"), "additionalDirectories",
				 &options->added_directories);
	if (options->published_ports.count > 0)
		json_put_strings(json_object_at(root, "cordon"), "publishPorts",
				 &options->published_ports);
	if (options->profiles.count > 0)
		json_put_strings(json_object_at(root, "cordon"), "profiles", &options->profiles);
	if (root->child != NULL)
		add_text(settings, json_print(&settings->arena, root));
}

static void add_env_file(const struct finder *finder, const char *file) {
	struct settings *settings = finder->settings;
	struct source *source = add_source(settings, SCOPE_FLAG, file, settings->places.working);
	const struct source *before = earlier(finder->previous, file);
	struct error err;
	const char *text =
		fetch(source, true, &err) ? bot_env_translate(settings, source, &err) : NULL;

	if (text == NULL && before != NULL)
		text = buffer_text(&before->document.text);
	if (text == NULL || !parse(settings, source, text, strlen(text), &err))
		notice_add(settings, NOTICE_FATAL, NULL, NULL, "%s:%s", file, err.text);
}

static void add_flags(const struct finder *finder) {
	struct settings *settings = finder->settings;
	const struct settings_options *options = settings->options;
	struct arena *arena = &settings->arena;

	add_options(settings);
	for (size_t i = options->flag_settings.count; i-- > 0;) {
		const char *given = options->flag_settings.items[i];

		if (given[0] != '/')
			add_text(settings, given);
		else
			add_file(finder, SCOPE_FLAG, given,
				 dialect_of(options)->standalone ? settings->places.working
								 : path_parent(arena, given));
	}
	if (options->env_file != NULL)
		add_env_file(finder, options->env_file);
}

static bool is_loaded(const struct settings *settings, const char *file, const char *base) {
	vec_each (source, &settings->sources)
		if (text_equal((*source)->file, file) && text_equal((*source)->base, base))
			return true;
	return false;
}

/*
 * A command can write settings, or a .git, into a subdirectory where the user starts the next one.
 * So what the files above restrict still holds there, with their paths read from where they lie.
 */
static void add_enclosing(const struct finder *finder, enum scope scope, const char *name) {
	struct settings *settings = finder->settings;
	struct arena *arena = &settings->arena;
	const struct places *places = &settings->places;

	for (const char *above = places->working;
	     places->outermost != NULL && !text_equal(above, places->outermost);) {
		above = path_parent(arena, above);
		const char *file = path_join(arena, above, name);

		bool in_place = text_equal(file, places->local_file) &&
				file_type(places->project_file) == 0;

		if (!in_place && !is_loaded(settings, file, above) &&
		    !text_equal(file, places->user_file) &&
		    (file_type(file) != 0 || earlier(finder->previous, file) != NULL))
			add_file(finder, scope, file, above)->restrictions_only = true;
	}
}

static void add_personal(const struct finder *finder) {
	struct settings *settings = finder->settings;
	struct arena *arena = &settings->arena;
	const struct places *places = &settings->places;
	unsigned omitted = settings->options->omitted_scopes;
	const char *here = path_join(arena, places->working, ".claude/settings.local.json");
	struct stat project = stamp_of(places->project_file);
	struct stat user = project.st_ino != 0 ? stamp_of(places->user_file) : project;
	bool is_users = text_equal(places->project_file, places->user_file) ||
			(project.st_ino != 0 && same_file(&project, &user));
	const char *holder = path_parent(arena, path_parent(arena, places->project_file));
	const char *base = project.st_ino != 0 ? holder : places->working;

	if (!(omitted & 1U << SCOPE_LOCAL)) {
		struct source *local = add_file(finder, SCOPE_LOCAL, places->local_file, base);

		if (!text_equal(here, places->local_file)) {
			/* A base that moves with the working directory must lift no deny. */
			if (project.st_ino == 0 && !text_equal(base, places->git.root))
				local->top = places->git.root;
			add_file(finder, SCOPE_LOCAL, here, base);
		}
		add_enclosing(finder, SCOPE_LOCAL, ".claude/settings.local.json");
	}
	if (!(omitted & 1U << SCOPE_PROJECT) && !is_users)
		add_file(finder, SCOPE_PROJECT, places->project_file, base);
	if (!(omitted & 1U << SCOPE_PROJECT))
		add_enclosing(finder, SCOPE_PROJECT, ".claude/settings.json");
	add_file(finder, SCOPE_USER, places->user_file, places->config)->credentials_only =
		(omitted & 1U << SCOPE_USER) != 0;
}

/* Below the user's own file, so that any scope can say otherwise. */
static void add_agent_defaults(struct settings *settings, const char *text) {
	struct source *source = add_source(settings, SCOPE_USER, NULL, settings->places.working);
	struct error err;

	source->profile = "of the installed hook";
	parse(settings, source, text, strlen(text), &err);
}

void sources_find(struct settings *settings, const struct settings *previous) {
	struct finder finder = {settings, previous};

	settings->trust_stamp = stamp_of(trust_file(&settings->arena, &settings->places));
	if (dialect_of(settings->options)->standalone) {
		settings->drop_ins_stamp = stamp_of(DROP_INS);
		add_flags(&finder);
		return;
	}
	add_managed(&finder);
	add_flags(&finder);
	add_personal(&finder);
	settings->has_hook = find_hook(&settings->arena, settings, &settings->hook_files);
	if (settings->options->agent_defaults)
		add_agent_defaults(settings,
				   "{\"cordon\": {\"enabled\": true, \"shareLocalhost\": true}, "
				   "\"sandbox\": {\"failIfUnavailable\": true, "
				   "\"credentials\": {\"preset\": \"standard\"}}}");
	else if (settings->has_hook)
		add_agent_defaults(settings, "{\"cordon\": {\"enabled\": true}}");
}

static void report_unknown_profile(struct settings *settings, const struct entry *choice,
				   const char *name, const char *file) {
	struct arena *arena = &settings->arena;
	strings names = profile_names(arena, &settings->places);
	struct notice *notice = notice_add(
		settings, NOTICE_FATAL, choice != NULL ? choice->source : NULL,
		choice != NULL ? choice->node : NULL, "there is no profile \"%s\"", name);

	notice->cure =
		arena_printf(arena, "choose among %s, or %s", strings_join(arena, &names, ", "),
			     file != NULL ? arena_printf(arena, "write %s", file)
					  : "name your own with a-z, 0-9 and -");
}

struct source *sources_add_profile(struct settings *settings, const struct settings *previous,
				   enum scope scope, const char *name, const struct entry *choice) {
	const char *file = profile_file(&settings->arena, &settings->places, name);
	const char *text = profile_built_in_text(name);
	const struct source *before = file != NULL ? earlier(previous, file) : NULL;
	/* One that is chosen anew has no last good content to keep. */
	struct finder finder = {settings, before != NULL && before->present ? previous : NULL};
	const char *base = choice != NULL && entry_in(choice, IN_REPOSITORY)
				   ? choice->source->base
				   : settings->places.working;
	bool own = file != NULL && scope != SCOPE_MANAGED &&
		   (file_type(file) != 0 || finder.previous != NULL);
	struct source *source;
	struct error err;

	if (own) {
		source = load_file(&finder, scope, file, base, true);
	} else if (text != NULL) {
		source = add_source(settings, scope, NULL, base);
		if (!parse(settings, source, text, strlen(text), &err))
			notice_add(settings, NOTICE_FATAL, NULL, NULL, "profile %s:%s", name,
				   err.text);
	} else {
		source = add_source(settings, scope, file, base); /* to hear of it when it comes */
		report_unknown_profile(settings, choice, name, file);
	}
	source->profile = name;
	source->chosen_by = choice;
	source->restrictions_only = choice != NULL && choice->source->restrictions_only;
	return source;
}
