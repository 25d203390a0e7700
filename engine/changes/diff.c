/* diff.c: the unified diff between two versions of a file. */
#include "engine/changes/diff.h"

#include <limits.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "platform/tree.h"

enum { MAX_SHOWN = 8 << 20 };

static bool read_content(struct version *version, const char *path) {
	auto_leave struct tree_directory parent = tree_enter_parent(path, TREE_READ);

	if (S_ISLNK(version->mode)) {
		ssize_t length = readlinkat(parent.fd, path_name(path),
					    buffer_reserve(&version->content, PATH_MAX), PATH_MAX);

		buffer_commit(&version->content, length > 0 ? (size_t)length : 0);
		return length > 0;
	}
	auto_close int fd = tree_open_at(parent.fd, path_name(path));
	return fd >= 0 && fd_read_all(fd, &version->content, MAX_SHOWN);
}

bool version_read(struct version *version, const char *path, struct error *err) {
	struct stat info;
	bool known = tree_stat(path, &info);
	bool has_content = S_ISREG(info.st_mode) || S_ISLNK(info.st_mode);

	*version = (struct version){info.st_mode, has_content ? (uint64_t)info.st_size : 0};
	return (known &&
		(!has_content || version->size > MAX_SHOWN || read_content(version, path))) ||
	       error_set(err, errno, "cannot read %s", path);
}

static bool is_text(const struct version *version) {
	return strlen(buffer_text(&version->content)) == version->content.length;
}

static size_t count_lines(const struct buffer *text) {
	size_t count = 0;

	for (size_t at = 0; at < text->length; at++)
		count += text->data[at] == '\n' || at + 1 == text->length;
	return count;
}

static void add_lines(struct buffer *out, char sign, const struct buffer *text) {
	for (const char *line = buffer_text(text); *line != '\0';) {
		size_t length = strcspn(line, "\n");

		buffer_printf(out, "%c%.*s\n%s", sign, (int)length, line,
			      line[length] == '\0' ? "\\ No newline at end of file\n" : "");
		line += length + (line[length] != '\0');
	}
}

static void add_whole(struct buffer *out, const struct buffer *old, const struct buffer *new) {
	buffer_printf(out, "@@ -%d,%zu +%d,%zu @@\n", old->length > 0, count_lines(old),
		      new->length > 0, count_lines(new));
	add_lines(out, '-', old);
	add_lines(out, '+', new);
}

/* Git gets copies, so that neither a name nor an attribute has a say in what it prints. */
static bool add_hunks(const struct review *review, const struct buffer *old,
		      const struct buffer *new, struct buffer *out) {
	auto_arena struct arena arena = {0};
	auto_buffer struct buffer answer = {0};
	const char *state = review->paths->settings->places.state;
	char *copy = path_join(&arena, state, "diff-XXXXXX");
	auto_close int before = mkostemp(copy, O_CLOEXEC);
	auto_close int after = file_open_unnamed(state);
	const char *const words[] = {"diff", "--no-index", "--text", "--", copy, "-", NULL};
	struct error err;
	bool answered = file_size_allowed(old->length + new->length) &&
			fd_write(before, old->data, old->length) &&
			fd_write(after, new->data, new->length) && lseek(after, 0, SEEK_SET) == 0 &&
			git_ask(&(struct git_question){words, after}, &answer, &err) == GIT_REFUSED;
	const char *hunks = strstr(buffer_text(&answer), "\n@@ ");

	if (before >= 0)
		unlink(copy);
	if (answered && hunks != NULL)
		buffer_add_text(out, hunks + 1);
	return answered && hunks != NULL;
}

static void add_heading(struct buffer *out, const char *name, mode_t old, mode_t new) {
	buffer_printf(out, "diff %s\n", name);
	if (old == 0 || new == 0)
		buffer_printf(out, "%s %s mode %06o\n", old == 0 ? "new" : "deleted",
			      S_ISDIR(old | new)   ? "directory"
			      : S_ISLNK(old | new) ? "link"
						   : "file",
			      old | new);
	else if (old != new)
		buffer_printf(out, "old mode %06o\nnew mode %06o\n", old, new);
}

/* Escaped here, since a line feed in it would make a line of the diff. */
static const char *label_of(struct arena *arena, const struct review *review, const char *path) {
	return text_escape(arena, places_shorten(arena, review->options.viewer, path));
}

void diff_versions(const struct review *review, const char *path, const struct version *old,
		   const struct version *new, struct buffer *out) {
	auto_arena struct arena arena = {0};
	const char *name = label_of(&arena, review, path);
	bool too_large = old->size > MAX_SHOWN || new->size > MAX_SHOWN;

	add_heading(out, name, old->mode, new->mode);
	if (!too_large && buffer_equal(&old->content, &new->content))
		return;
	if (too_large || !is_text(old) || !is_text(new)) {
		buffer_printf(out, "%s, and not shown: %s before, %s after\n",
			      too_large ? "Too large" : "Binary", size_text(&arena, old->size),
			      size_text(&arena, new->size));
		return;
	}
	buffer_printf(out, "--- %s%s\n+++ %s%s\n", old->mode != 0 ? "a/" : "",
		      old->mode != 0 ? name : "/dev/null", new->mode != 0 ? "b/" : "",
		      new->mode != 0 ? name : "/dev/null");
	/* Should git fail, the diff is longer, but still true. */
	if (old->size == 0 || new->size == 0 ||
	    !add_hunks(review, &old->content, &new->content, out))
		add_whole(out, &old->content, &new->content);
}

bool diff_withheld(const struct review *review, const struct pending_change *change,
		   struct buffer *out) {
	auto_arena struct arena arena = {0};

	if (change->barred != NULL)
		buffer_printf(out, "diff %s\nNot shown: %s\n",
			      label_of(&arena, review, change->path), change->barred);
	return change->barred != NULL;
}

bool diff_with_file(const struct review *review, const struct pending_change *change,
		    const char *source, struct buffer *out, struct error *err) {
	struct version old = {0};
	struct version new = {0};

	if (diff_withheld(review, change, out))
		return true;

	bool known = version_read(&old, change->path, err) &&
		     (source == NULL || version_read(&new, source, err));
	if (known)
		diff_versions(review, change->path, &old, &new, out);
	buffer_free(&old.content);
	buffer_free(&new.content);
	return known;
}
