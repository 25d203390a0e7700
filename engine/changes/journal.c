/* journal.c: the record of one source's part in an apply. */
#include "engine/changes/journal.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "platform/base/directory.h"
#include "platform/base/fields.h"
#include "platform/base/file.h"
#include "platform/base/map.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

#define VERSION "1"

/* Syncing a whole file system waits for every other program's writes too. */
enum { MAX_SYNCED_SINGLY = 100 };

static const char *steps_file(struct arena *arena, const char *directory, bool open) {
	return path_join(arena, directory, open ? "open" : "done");
}

bool journal_is_open(const char *directory) {
	auto_arena struct arena arena = {0};

	return file_type(steps_file(&arena, directory, true)) != 0;
}

bool journal_write(struct journal *journal, struct error *err) {
	struct arena *arena = journal->arena;
	const char *file = steps_file(arena, journal->directory, true);
	auto_buffer struct buffer text = {0};

	buffer_add_field(&text, VERSION);
	buffer_add_field(&text, journal->draft);
	buffer_add_field(&text, arena_printf(arena, "%zu", journal->context.count));
	vec_each (field, &journal->context)
		buffer_add_field(&text, *field);
	vec_each (step, &journal->steps) {
		buffer_printf(&text, "%d %d %" PRIx64 " %" PRIx64, step->kind, step->forced,
			      step->before, step->after);
		buffer_add_byte(&text, '\0');
		buffer_add_field(&text, step->path);
		buffer_add_field(&text, step->source ?: "");
	}
	journal->is_open = true;
	if (!make_directories(path_join(arena, journal->directory, "old"), 0700))
		return error_set(err, errno, "cannot save %s", file);
	return file_replace(file, text.data, text.length, 0600, err);
}

/* NULL at the end. */
static const char *take_field(struct arena *arena, struct buffer *text) {
	size_t length = strlen(buffer_text(text));
	const char *field = length < text->length ? arena_strdup(arena, text->data) : NULL;

	if (field != NULL)
		buffer_consume(text, length + 1);
	return field;
}

static bool take_step(struct journal *journal, struct buffer *text) {
	char *next = (char *)take_field(journal->arena, text);
	struct step step = {0};

	step.path = take_field(journal->arena, text);
	step.source = take_field(journal->arena, text);
	if (step.source == NULL || step.path[0] != '/')
		return false;
	step.kind = strtoul(next, &next, 10) == STEP_DIRECTORY ? STEP_DIRECTORY : STEP_REPLACE;
	step.forced = strtoul(next, &next, 10) != 0;
	step.before = strtoull(next, &next, 16);
	step.after = strtoull(next, &next, 16);
	step.source = step.source[0] == '/' ? step.source : NULL;
	vec_push(journal->arena, &journal->steps, step);
	return *next == '\0';
}

static bool parse(struct journal *journal, struct buffer *text) {
	struct arena *arena = journal->arena;
	uint64_t count;

	if (!text_equal(take_field(arena, text), VERSION))
		return false;
	journal->draft = take_field(arena, text);
	if (!text_number(take_field(arena, text) ?: "", text->length, &count))
		return false;
	for (; count > 0; count--)
		vec_push(arena, &journal->context, take_field(arena, text) ?: "");
	while (text->length > 0)
		if (!take_step(journal, text))
			return false;
	return text_starts(journal->draft, ".cordon-");
}

bool journal_read(struct journal *journal, struct error *err) {
	auto_buffer struct buffer text = {0};

	journal->is_open = journal_is_open(journal->directory);

	const char *file = steps_file(journal->arena, journal->directory, journal->is_open);
	if (!file_read(file, &text, SIZE_MAX / 2))
		return error_set(err, errno, "cannot read %s", file);
	if (parse(journal, &text))
		return true;
	error_set(err, 0, "%s is damaged, or was written by another version of Cordon", file);
	return error_cure(err, "use that version; or save what you need of the replaced files in "
			       "old/ beside it, and remove its directory");
}

bool journal_set_open(struct journal *journal, bool open, struct error *err) {
	const char *file = steps_file(journal->arena, journal->directory, journal->is_open);

	if (rename(file, steps_file(journal->arena, journal->directory, open)) != 0)
		return error_set(err, errno, "cannot rename %s", file);
	journal->is_open = open;
	return true;
}

static bool keeps_old_versions(const struct journal *journal) {
	vec_each (step, &journal->steps)
		if (step->kind == STEP_REPLACE && step->before != 0)
			return true;
	return false;
}

/* New files count too, since a rename is a new file and a deleted one. */
void journal_sync_applied(const struct journal *journal) {
	auto_arena struct arena arena = {0};
	struct map synced = {0}; /* file systems */
	size_t files = 0;

	if (!keeps_old_versions(journal))
		return;

	vec_each (step, &journal->steps) {
		struct stat info;

		if (step->kind != STEP_REPLACE || step->source == NULL ||
		    !tree_stat(step->path, &info) || info.st_mode == 0 || S_ISLNK(info.st_mode))
			continue;

		auto_leave struct tree_directory parent = tree_enter_parent(step->path, TREE_READ);
		if (S_ISREG(info.st_mode) && files++ < MAX_SYNCED_SINGLY)
			tree_sync_at(parent.fd, path_name(step->path));
		else if (map_mark(&arena, &synced,
				  arena_printf(&arena, "%jx", (uintmax_t)info.st_dev)))
			tree_sync_at(parent.fd, ".");
	}
}

/* The steps go first: with only some backups left, they would tell a wrong story. */
void journal_remove(const struct journal *journal) {
	unlink(steps_file(journal->arena, journal->directory, journal->is_open));
	tree_remove(journal->directory);
}

bool journal_is_void(const char *directory) {
	auto_arena struct arena arena = {0};

	return file_type(steps_file(&arena, directory, false)) == 0 && errno == ENOENT &&
	       !journal_is_open(directory);
}

const char *journal_backup(struct arena *arena, const struct journal *journal,
			   const struct step *step) {
	return arena_printf(arena, "%s/old/%td", journal->directory, step - journal->steps.items);
}
