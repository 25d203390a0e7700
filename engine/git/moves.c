/* moves.c: how HEAD has moved, and which files each move changed. */
#include "engine/git/moves.h"

#include "platform/base/fd.h"
#include "platform/base/fields.h"
#include "platform/base/file.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

enum { MAX_REFLOG = 1 << 20 }; /* read of its end */

off_t git_reflog_size(struct arena *arena, const char *directory) {
	struct stat info;

	return lstat(path_join(arena, directory, "logs/HEAD"), &info) == 0 && S_ISREG(info.st_mode)
		       ? info.st_size
		       : -1;
}

static bool is_object(const char *word) {
	size_t length = strlen(word);

	return (length == 40 || length == 64) && strspn(word, "0123456789abcdef") == length &&
	       strspn(word, "0") < length;
}

/* Git never translates these. */
static enum git_move_kind kind_of_action(const char *action) {
	if (text_starts(action, "commit") && !text_starts(action, "commit (merge)"))
		return GIT_MOVE_COMMIT;
	return text_starts(action, "reset:") ? GIT_MOVE_RESET : GIT_MOVE_CHECKOUT;
}

/* A line is "FROM TO NAME <ADDRESS> TIME ZONE\tACTION: TEXT". */
static void parse_move(struct arena *arena, const char *line, git_moves *moves) {
	const char *tab = strchrnul(line, '\t');
	strings words = strings_split(arena, arena_strndup(arena, line, (size_t)(tab - line)), " ");

	if (words.count >= 4 && is_object(words.items[0]) && is_object(words.items[1]))
		vec_push(arena, moves,
			 (struct git_move){kind_of_action(tab + (*tab != '\0')), words.items[0],
					   words.items[1],
					   strtol(words.items[words.count - 2], NULL, 10)});
}

git_moves git_moves_read(struct arena *arena, const char *directory, off_t start, off_t end,
			 size_t limit) {
	off_t from = end - start > MAX_REFLOG ? end - MAX_REFLOG : start;
	git_moves moves = {0};

	if (end <= from)
		return moves;

	auto_close int fd = path_open_exact(AT_FDCWD, path_join(arena, directory, "logs/HEAD"),
					    O_RDONLY | O_NONBLOCK);
	char *text = arena_alloc(arena, (size_t)(end - from) + 1);
	if (pread(fd, text, (size_t)(end - from), from) < 0)
		return moves;
	strings lines = strings_split(arena, text, "\n");
	for (size_t i = lines.count > limit ? lines.count - limit : 0; i < lines.count; i++)
		parse_move(arena, lines.items[i], &moves);
	return moves;
}

/* The record is ":MODE MODE OBJECT OBJECT STATUS". A submodule is no file. */
static void add_change(struct arena *arena, const char *record, const char *name,
		       git_changes *changes) {
	strings words = strings_split(arena, record, ": ");
	const char *sides[2] = {NULL, NULL};

	if (words.count < 5 || !text_equal(path_absolute(arena, "/", name) + 1, name))
		return;
	for (size_t i = 0; i < COUNT(sides); i++)
		if (!text_among(words.items[i], "000000 160000"))
			sides[i] = arena_printf(arena, "%s %s", words.items[i], words.items[i + 2]);
	if (sides[0] != NULL || sides[1] != NULL)
		vec_push(arena, changes,
			 (struct git_change){arena_strdup(arena, name), sides[0], sides[1]});
}

/* A record that is no change, nor a change's name, heads the changes of the next move. */
static void parse_changes(struct arena *arena, const struct buffer *answer, git_moves *moves) {
	const char *change = NULL;
	size_t headings = 0;

	buffer_each_field (record, answer) {
		size_t index = headings > 0 ? headings - 1 : 0;

		if (change != NULL && index < moves->count)
			add_change(arena, change, record, &moves->items[index].changes);
		headings += change == NULL && record[0] != ':';
		change = change == NULL && record[0] == ':' ? record : NULL;
	}
}

enum git_result git_moves_compare(struct arena *arena, const char *root, git_moves *moves,
				  struct error *err) {
	static const char *const compare[] = {"diff-tree", "--stdin", "--always", "-r", "-z", NULL};
	auto_buffer struct buffer pairs = {0};
	auto_buffer struct buffer answer = {0};

	if (moves->count == 0)
		return GIT_ANSWERED;
	vec_each (move, moves)
		buffer_printf(&pairs, "%s %s\n", move->to, move->from);

	auto_close int input = file_holding(pairs.data, pairs.length);
	if (input < 0) {
		error_set(err, errno, "cannot prepare a question for git");
		return GIT_FAILED;
	}
	enum git_result result =
		git_ask(&(struct git_question){compare, input, root}, &answer, err);
	parse_changes(arena, &answer, moves);
	return result;
}

git_changes git_compare(struct arena *arena, const char *root, const char *command,
			const char *words) {
	strings arguments =
		strings_split(arena, arena_printf(arena, "%s -r -z %s --", command, words), " ");
	auto_buffer struct buffer answer = {0};
	git_moves one = {0};
	struct error err;

	vec_push(arena, &one, (struct git_move){0});
	git_ask(&(struct git_question){arguments.items, -1, root}, &answer, &err);
	parse_changes(arena, &answer, &one);
	return one.items[0].changes;
}
