/*
 * walk.c: expanding many path patterns in one walk of the disk.
 *
 * Each directory is visited with the set of pattern components that its entries could match.
 * Where all of those are plain names, the directory is not even listed.
 */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/glob.h"
#include "platform/base/path.h"
#include "platform/base/text.h"

struct step {
	const char *text;
	const char *plain; /* the one name it matches, if there is only one */
	size_t pattern;
	bool spans, is_last;
	char first, last; /* bytes that a matching name must have, or NUL: a cheap first test */
	unsigned seen;	  /* the set that last took this step */
};

typedef VEC(struct step *) steps;

struct walk {
	struct buffer path;
	unsigned sets;
	void (*found)(const struct glob_match *, void *);
	void *context;
};

static void visit(struct walk *walk, int parent, const char *name, const steps *active,
		  bool linked);

static void report(struct walk *walk, const struct step *step, struct glob_match match) {
	match.pattern = step->pattern;
	match.path = walk->path.length > 0 ? walk->path.data : "/";
	walk->found(&match, walk->context);
}

static void activate(struct walk *walk, struct arena *arena, steps *set, struct step *step) {
	for (; step->seen != walk->sets; step++) {
		step->seen = walk->sets;
		vec_push(arena, set, step);
		if (!step->spans || step->is_last)
			break;
	}
}

static void consider(struct walk *walk, int directory, const char *name, mode_t type,
		     const steps *active, bool linked) {
	auto_arena struct arena arena = {0};
	size_t length = strlen(name);
	size_t parent_length = walk->path.length;
	steps below = {0};

	walk->sets++;
	linked |= S_ISLNK(type);
	buffer_add_byte(&walk->path, '/');
	buffer_add(&walk->path, name, length);
	vec_each (each, active) {
		struct step *step = *each;

		if (step->spans && !step->is_last) {
			if (S_ISDIR(type) &&
			    !(parent_length == 0 && text_among(name, "proc sys dev")))
				activate(walk, &arena, &below, step);
		} else if ((step->last != '\0' && step->last != name[length - 1]) ||
			   (step->first != '\0' && step->first != name[0]) ||
			   !glob_match_name(step->text, name)) {
			continue;
		} else if (step->is_last) {
			report(walk, step, (struct glob_match){.type = type, .via_link = linked});
		} else if (S_ISDIR(type) || S_ISLNK(type)) {
			activate(walk, &arena, &below, step + 1);
		}
	}
	if (below.count > 0)
		visit(walk, directory, name, &below, linked);
	buffer_truncate(&walk->path, parent_length);
}

static mode_t type_of(int directory, const char *name) {
	struct stat info;

	return fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? info.st_mode & S_IFMT
									 : 0;
}

static void visit_named(struct walk *walk, int directory, const steps *active, bool linked) {
	auto_arena struct arena arena = {0};
	strings names = {0};

	vec_each (step, active)
		strings_add(&arena, &names, (*step)->plain);
	vec_each (name, &names) {
		mode_t type = type_of(directory, *name);

		if (type != 0)
			consider(walk, directory, *name, type, active, linked);
	}
}

static bool visit_listed(struct walk *walk, int directory, const steps *active, bool linked) {
	enum { BATCH = 32768 };
	auto_free char *batch = must(malloc(BATCH));
	ssize_t size;

	while ((size = getdents64(directory, batch, BATCH)) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (void *)(batch + at);
			mode_t type = (mode_t)DTTOIF(entry->d_type);

			at += entry->d_reclen;
			if (!path_is_dots(entry->d_name))
				consider(walk, directory, entry->d_name,
					 type != 0 ? type : type_of(directory, entry->d_name),
					 active, linked);
		}
	}
	return size == 0 || errno == ENOENT;
}

/* Going through "." also fails for a directory whose entries could be listed but not reached. */
static int open_searchable(int parent, const char *name, int flags) {
	char inside[NAME_MAX + sizeof("/.")];

	snprintf(inside, sizeof(inside), "%s/.", name);
	return openat(parent, inside, flags | O_DIRECTORY | O_CLOEXEC);
}

static void visit(struct walk *walk, int parent, const char *name, const steps *active,
		  bool linked) {
	bool listing = false;

	vec_each (step, active)
		listing |= (*step)->plain == NULL;
	auto_close int fd = open_searchable(parent, name, listing ? O_RDONLY : O_PATH);
	if (fd < 0 && (errno == ENOENT || errno == ENOTDIR || errno == ELOOP))
		return;
	if (fd >= 0 && !listing) {
		visit_named(walk, fd, active, linked);
		return;
	}
	/* What lies too deep to be named in a mount counts as unlistable. */
	bool nameable = walk->path.length < PATH_MAX - NAME_MAX - 2;
	if (fd >= 0 && nameable && visit_listed(walk, fd, active, linked))
		return;
	struct glob_match whole = {.type = S_IFDIR, .via_link = linked, .unlistable = true};
	vec_each (step, active)
		report(walk, *step, whole);
}

static struct step *compile(struct arena *arena, const char *pattern, size_t index) {
	strings names = strings_split(arena, pattern, "/");
	struct step *compiled = arena_alloc(arena, names.count * sizeof(*compiled));

	for (size_t i = 0; i < names.count; i++) {
		const char *text = names.items[i];
		const char *end = text + strlen(text) - 1;

		compiled[i] = (struct step){
			.text = text,
			.plain = glob_is_pattern(text) ? NULL : glob_unescape(arena, text),
			.pattern = index,
			.spans = text_equal(text, "**"),
			.is_last = i + 1 == names.count,
		};
		if (strchr("*?[\\", *text) == NULL)
			compiled[i].first = *text;
		if (strchr("*?]", *end) == NULL)
			compiled[i].last = *end;
	}
	return names.count > 0 ? compiled : NULL;
}

void glob_walk(const strings *patterns, void (*found)(const struct glob_match *, void *),
	       void *context) {
	auto_arena struct arena arena = {0};
	struct walk walk = {.sets = 1, .found = found, .context = context};
	steps active = {0};

	for (size_t i = 0; i < patterns->count; i++) {
		struct step *first = compile(&arena, patterns->items[i], i);

		if (first != NULL)
			activate(&walk, &arena, &active, first);
	}
	if (active.count > 0)
		visit(&walk, AT_FDCWD, "/", &active, false);
	buffer_free(&walk.path);
}
