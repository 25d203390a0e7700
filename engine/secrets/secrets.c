/* secrets.c: one command's masked credentials. */
#include "engine/secrets/secrets.h"

#include <string.h>

#include "engine/settings/credentials.h"
#include "engine/settings/dialect.h"
#include "platform/base/crypto.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/utf8.h"

enum { MAX_MASKED_FILE = 8 << 20 };

static const char *const usual_aws_variables[AWS_PARTS] = {
	"AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_SESSION_TOKEN"};

struct preparation {
	struct secrets *secrets;
	struct paths *paths;
	const struct settings *settings;
	const unsigned char *key;
	struct map whole_swaps; /* by variable */
	struct error *err;
};

#define warn(preparation, ...)                                                                     \
	vec_push(&(preparation)->secrets->arena, &(preparation)->secrets->warnings,                \
		 (struct notice){                                                                  \
			 NOTICE_WARNING,                                                           \
			 .problem = arena_printf(&(preparation)->secrets->arena, __VA_ARGS__)})

enum treatment { SHOW_MASKED, SHOW_REAL, WITHHOLD, FAIL };

static enum treatment treat(struct preparation *preparation, const struct entry *entry,
			    const char *text, size_t size, struct buffer *masked) {
	struct secrets *secrets = preparation->secrets;
	struct masker masker = {&secrets->vault, preparation->key, entry,
				&secrets->injection.swaps};
	enum mask_result result = mask_text(&masker, text, size, masked);

	if (result == MASK_DONE)
		return SHOW_MASKED;
	if (result == MASK_RAN_AWAY) {
		warn(preparation,
		     "the extract pattern for %s hit the match limit, so it is denied instead; "
		     "simplify the pattern",
		     entry->text);
		return WITHHOLD;
	}
	if (result == MASK_NO_MATCH && entry->credential->on_no_match == NO_MATCH_WARN) {
		warn(preparation,
		     "nothing in %s matches its mask entry, so commands see the real content; "
		     "correct the entry, or set onExtractNoMatch to \"deny\"",
		     entry->text);
		return SHOW_REAL;
	}
	bool no_match = result == MASK_NO_MATCH;
	error_set(preparation->err, 0, "cannot mask %s: %s", entry->text,
		  no_match ? "nothing in it matches the entry"
			   : "group 1 of extract took no part in a match");
	error_cure(preparation->err, "correct that entry of %s", keys[entry->key].name);
	return no_match && entry->credential->on_no_match == NO_MATCH_DENY ? WITHHOLD : FAIL;
}

static bool mask_variable(struct preparation *preparation, const struct entry *entry) {
	auto_buffer struct buffer masked = {0};
	struct secrets *secrets = preparation->secrets;
	const masked_secrets *all = &secrets->injection.swaps;
	const char *value = getenv(entry->name);
	size_t before = all->count;

	settings_each (variable, preparation->settings, KEY_ENV)
		if (text_equal(variable->name, entry->name))
			value = variable->text;
	if (value == NULL)
		return true;

	enum treatment treatment = treat(preparation, entry, value, strlen(value), &masked);
	struct masked_variable shown = {.name = arena_strdup(&secrets->arena, entry->name)};
	if (treatment == SHOW_MASKED)
		shown.value = buffer_copy(&secrets->arena, &masked);
	if (treatment != SHOW_REAL)
		vec_push(&secrets->arena, &secrets->variables, shown);
	if (all->count > before && settings_whole_mask(preparation->settings, entry->name) == entry)
		map_put(&secrets->arena, &preparation->whole_swaps, entry->name,
			(void *)all->items[before]);
	return treatment != FAIL;
}

/* An ordinary deny, and so void where path rules are off. Returns whether it holds. */
static bool deny_file(struct preparation *preparation, const struct entry *entry,
		      const char *real) {
	if (settings_flag(preparation->settings, KEY_FILESYSTEM_DISABLED))
		return false;
	paths_restrict(preparation->paths, (struct path_rule){RULE_DENY_READ, entry->path, entry,
							      "a credential that is not masked"});
	return paths_state(preparation->paths, real).access == ACCESS_HIDDEN;
}

static void warn_of_readable(struct preparation *preparation, const struct entry *entry) {
	warn(preparation,
	     "%s can be neither masked nor hidden under these settings, so commands can read it; "
	     "mask a single text file, or remove what opens it",
	     entry->text);
}

static bool mask_file(struct preparation *preparation, const struct entry *entry) {
	auto_buffer struct buffer content = {0};
	auto_buffer struct buffer masked = {0};
	struct arena *arena = &preparation->secrets->arena;
	const char *real = path_real(arena, entry->path);

	if (entry->pattern != NULL) { /* a glob is denied with the other path entries */
		if (settings_flag(preparation->settings, KEY_FILESYSTEM_DISABLED))
			warn_of_readable(preparation, entry);
		return true;
	}
	enum access access = paths_state(preparation->paths, real).access;
	if (access == ACCESS_HIDDEN || access == ACCESS_MASKED)
		return true; /* or a stronger entry masks it under another name */

	bool read = file_read(real, &content, MAX_MASKED_FILE);
	if (!read && (errno == ENOENT || errno == ENOTDIR)) {
		deny_file(preparation, entry, real); /* in case it appears during the run */
		return true;
	}
	if (!read || !utf8_valid(buffer_text(&content), content.length) ||
	    strlen(buffer_text(&content)) != content.length) {
		if (!deny_file(preparation, entry, real))
			warn_of_readable(preparation, entry);
		return true;
	}

	enum treatment treatment =
		treat(preparation, entry, buffer_text(&content), content.length, &masked);
	if (treatment == SHOW_MASKED)
		paths_restrict(preparation->paths,
			       (struct path_rule){RULE_MASK, entry->path, entry,
						  "a masked credential",
						  .content = buffer_copy(arena, &masked),
						  .content_size = masked.length});
	if (treatment == WITHHOLD && !deny_file(preparation, entry, real)) {
		error_set(preparation->err, 0,
			  "cannot mask %s, and a deny would not hold under these settings",
			  entry->text);
		return error_cure(preparation->err,
				  "correct its extract pattern, or remove what opens the file");
	}
	return treatment != FAIL;
}

static void add_pair(struct preparation *preparation, const char *const variables[AWS_PARTS]) {
	const struct masked_secret *parts[AWS_PARTS];

	for (enum aws_part part = 0; part < AWS_PARTS; part++)
		parts[part] = variables[part] != NULL
				      ? map_get(&preparation->whole_swaps, variables[part])
				      : NULL;
	if (parts[AWS_KEY_ID] != NULL && parts[AWS_SECRET_KEY] != NULL)
		vec_push(&preparation->secrets->arena, &preparation->secrets->injection.aws_pairs,
			 (struct aws_pair){parts[AWS_KEY_ID], parts[AWS_SECRET_KEY],
					   parts[AWS_SESSION_TOKEN]});
	else if (parts[AWS_SECRET_KEY] != NULL)
		warn(preparation,
		     "%s is masked but %s is not, so AWS requests cannot be recognised and signed; "
		     "mask both",
		     variables[AWS_SECRET_KEY], variables[AWS_KEY_ID]);
}

static void pair_aws_keys(struct preparation *preparation) {
	bool automatic = true;

	settings_each (pair, preparation->settings, KEY_AWS_PAIRS) {
		const char *variables[AWS_PARTS];

		for (enum aws_part part = 0; part < AWS_PARTS; part++) {
			variables[part] = aws_pair_variable(pair, part);
			for (enum aws_part usual = 0; usual < AWS_PARTS; usual++)
				automatic &=
					!text_equal(variables[part], usual_aws_variables[usual]);
		}
		add_pair(preparation, variables);
	}
	if (automatic)
		add_pair(preparation, usual_aws_variables);
}

static bool settings_mask_anything(const struct settings *settings) {
	for (enum key_id list = KEY_CREDENTIAL_FILES; list <= KEY_CREDENTIAL_VARIABLES; list++)
		settings_each (entry, settings, list)
			if (entry->credential->mask)
				return true;
	return false;
}

bool secrets_prepare(struct secrets *secrets, struct paths *paths,
		     const unsigned char key[SENTINEL_KEY_SIZE], struct error *err) {
	const struct settings *settings = paths->settings;
	struct preparation preparation = {secrets, paths, settings, key, .err = err};

	*secrets = (struct secrets){0};
	if (!settings_mask_anything(settings))
		return true;
	if (!crypto_load(err))
		return false;
	settings_each (entry, settings, KEY_CREDENTIAL_VARIABLES)
		if (entry->credential->mask && !mask_variable(&preparation, entry))
			return false;
	settings_each (entry, settings, KEY_CREDENTIAL_FILES)
		if (entry->credential->mask && !mask_file(&preparation, entry))
			return false;
	pair_aws_keys(&preparation);

	if (settings_first(settings, KEY_TLS) == NULL && !dialect_of(settings->options)->standalone)
		vec_push(&secrets->arena, &secrets->warnings,
			 (struct notice){
				 NOTICE_WARNING, .subject = "TLS termination is unavailable",
				 .problem = "masked secrets are not put back into HTTPS requests",
				 .cure = "to turn it on: cordon config set --scope user "
					 "sandbox.network.tlsTerminate '{}'"});
	return true;
}

void secrets_forget(struct secrets *secrets) {
	arena_free(&secrets->vault);
	secrets->injection = (struct injection){0};
}

void secrets_free(struct secrets *secrets) {
	secrets_forget(secrets);
	arena_free(&secrets->arena);
}
