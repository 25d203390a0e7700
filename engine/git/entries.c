/* entries.c: an index's entries, with what git remembers of each file. */
#include "engine/git/entries.h"

#include <string.h>

#include "engine/git/memo.h"
#include "engine/git/repository.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/base/text_id.h"

enum { MAX_NAMES = 200 }; /* git tries each on every entry */
enum { SKIP_WORKTREE = 1 << 30 };

struct listing {
	const char *root;
	const strings *names;
};

static enum git_result ask_entries(UNUSED int fd, const void *context, struct buffer *answer,
				   struct error *err) {
	const struct listing *listing = context;
	auto_arena struct arena arena = {0};
	strings words =
		strings_split(&arena, "--literal-pathspecs ls-files -z --stage --debug --", " ");

	if (listing->names->count <= MAX_NAMES)
		vec_each (name, listing->names)
			vec_push(&arena, &words, *name);
	return git_ask(&(struct git_question){words.items, -1, listing->root}, answer, err);
}

/* Takes the numbers that follow colons, in lines such as "  dev: 1\tino: 2". Returns the rest. */
static const char *parse_stat(const char *text, struct git_entry *entry) {
	struct git_stat *stat = &entry->stat;
	uint32_t *fields[] = {&stat->ctime,    &stat->ctime_ns, &stat->mtime,
			      &stat->mtime_ns, &stat->device,	&stat->inode,
			      &stat->user,     &stat->group,	&stat->size};
	char *end = NULL;

	for (size_t i = 0; i <= COUNT(fields); i++, text = end) {
		text = strchr(text, ':');
		if (text == NULL)
			return NULL;
		if (i < COUNT(fields))
			*fields[i] = (uint32_t)strtoul(text + 1, &end, 10);
		else
			entry->skipped = strtoul(text + 1, &end, 16) & SKIP_WORKTREE;
	}
	return *text == '\n' ? text + 1 : NULL;
}

/* Git prints "MODE OBJECT STAGE\tNAME\0" and then lines of numbers, for each entry. */
static void parse(struct arena *arena, const struct buffer *answer, git_entries *entries) {
	for (const char *text = buffer_text(answer); text != NULL && *text != '\0';) {
		const char *object = strchr(text, ' ');
		const char *tab = strchr(text, '\t');
		const char *end = text + strlen(text);

		if (object == NULL || tab == NULL || tab < object ||
		    end == answer->data + answer->length)
			return;
		struct git_entry entry = {
			arena_strdup(arena, tab + 1),
			arena_strndup(arena, object + 1, strcspn(object + 1, " ")),
			.stat.mode = (uint32_t)strtoul(text, NULL, 8), .unmerged = tab[-1] != '0'};
		text = parse_stat(end + 1, &entry);
		/* Git itself writes no name with "..", but it lists one. */
		if (text != NULL &&
		    text_equal(path_absolute(arena, "/", entry.name) + 1, entry.name))
			vec_push(arena, entries, entry);
	}
}

enum git_result git_entries_recall(struct arena *arena, const char *state, const char *root,
				   const strings *names, git_entries *entries, struct error *err) {
	auto_buffer struct buffer answer = {0};
	const char *all = strings_join(arena, names, "//");
	struct git_source source = {arena_printf(arena, "entries-%s", text_id(arena, all)),
				    ask_entries, &(struct listing){root, names}};
	enum git_result result =
		git_recall(state, path_join(arena, git_directory_of(arena, root), "index"), &source,
			   &answer, err);

	parse(arena, &answer, entries);
	return result;
}

bool git_entry_is_empty(const struct git_entry *entry) {
	return text_among(entry->object,
			  "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391 "
			  "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813");
}
