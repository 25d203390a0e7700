/* listing.c: bringing the directories of a scan up to date. */
#include "platform/linux/listing.h"

#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>

#include "platform/base/fd.h"
#include "platform/base/path.h"

enum { WORK_TO_STAT = 4, WORK_TO_OPEN = 20 };
enum { MIN_TO_SHARE = 8 };

static mode_t type_of(int directory, const char *name) {
	struct stat info;

	return fstatat(directory, name, &info, AT_SYMLINK_NOFOLLOW) == 0 ? info.st_mode & S_IFMT
									 : 0;
}

static void offer(struct lister *lister, const struct scan_entry *directory, const char *name,
		  mode_t type) {
	lister->work++;
	if (lister->question->keeps(directory->scope, name, type))
		vec_push(&lister->arena, &lister->found,
			 (struct scan_entry){arena_strdup(&lister->arena, name), type});
}

static void find_named(struct lister *lister, const struct scan_entry *directory, int fd,
		       const strings *names) {
	vec_each (name, names) {
		mode_t type = type_of(fd, *name);

		if (type != 0)
			offer(lister, directory, *name, type);
	}
}

static bool find_listed(struct lister *lister, const struct scan_entry *directory, int fd) {
	union {
		struct dirent64 first;
		char bytes[32768];
	} batch;
	ssize_t size;

	while ((size = getdents64(fd, &batch.first, sizeof(batch))) > 0) {
		for (ssize_t at = 0; at < size;) {
			const struct dirent64 *entry = (void *)(batch.bytes + at);
			const char *name = entry->d_name;

			at += entry->d_reclen;
			if (!path_is_dots(name))
				offer(lister, directory, name,
				      (mode_t)DTTOIF(entry->d_type) ?: type_of(fd, name));
		}
	}
	return size == 0;
}

static int by_name(const void *a, const void *b) {
	return strcmp(((const struct scan_entry *)a)->name, ((const struct scan_entry *)b)->name);
}

const struct scan_entry *scan_find(const struct scan_entry *directory, const char *name) {
	if (directory->entries.count == 0)
		return NULL;
	return bsearch(&(struct scan_entry){name}, directory->entries.items,
		       directory->entries.count, sizeof(struct scan_entry), by_name);
}

/* The type must agree too: a question may want less below a link than below a directory. */
static void replace_entries(struct lister *lister, struct scan_entry *directory) {
	size_t count = lister->found.count;
	struct scan_entry *entries = arena_alloc(&lister->arena, count * sizeof(*entries));

	if (count > 1)
		qsort(lister->found.items, count, sizeof(*entries), by_name);
	for (size_t i = 0; i < count; i++) {
		const struct scan_entry *found = &lister->found.items[i];
		const struct scan_entry *known = scan_find(directory, found->name);

		entries[i] = known != NULL && known->type == found->type ? *known : *found;
	}
	directory->entries.items = entries;
	directory->entries.count = count;
}

static bool read_anew(struct lister *lister, struct scan_entry *directory, int base,
		      const char *inside) {
	const struct scan_question *question = lister->question;
	const strings *names = question->names != NULL ? question->names(directory->scope) : NULL;
	auto_close int fd = openat(base, inside, (names != NULL ? O_PATH : O_RDONLY) | O_CLOEXEC);
	size_t work_before = lister->work;

	if (fd < 0)
		return false;
	lister->work += WORK_TO_OPEN;
	lister->found.count = 0;
	/* Before the listing, so that a change in between leaves the stamp out of date. */
	bool stamped = names == NULL && lister->remembers &&
		       directory_stamp(&lister->stamper, fd, &directory->stamp);
	if (names != NULL)
		find_named(lister, directory, fd, names);
	else if (!find_listed(lister, directory, fd))
		return false;
	if (stamped)
		lister->avoidable += lister->work - work_before;
	replace_entries(lister, directory);
	return true;
}

void listing_fail(struct scan_entry *directory, int error) {
	directory->error = error;
	directory->entries.count = 0;
	directory->stamp = (struct directory_stamp){0};
}

/* base stands for the first base_length bytes of the directory's path. */
static void update(struct lister *lister, struct scan_entry *directory, int base,
		   size_t base_length) {
	char inside[PATH_MAX];

	if (strlen(directory->path) + sizeof("/.") > sizeof(inside)) {
		listing_fail(directory, ENAMETOOLONG);
		return;
	}
	/* Going through "." also fails where the entries could be listed but not reached. */
	stpcpy(stpcpy(inside, directory->path + base_length), "/.");
	lister->work += WORK_TO_STAT;
	if (directory_has_stamp(base, inside, &directory->stamp))
		return;
	directory->stamp = (struct directory_stamp){0};
	if (!read_anew(lister, directory, base, inside))
		listing_fail(directory, errno);
}

/* The length of the longest path above all the directories, with its last slash. */
static size_t shared_length(struct scan_entry *const *directories, size_t count) {
	const char *first = directories[0]->path;
	size_t length = strlen(first);

	for (size_t i = 1; i < count; i++)
		while (first[length - 1] != '/' ||
		       strncmp(first, directories[i]->path, length) != 0)
			length--;
	return length;
}

/* Most of a stat() goes into following the path, so what the paths share is followed once. */
void listing_update(struct lister *lister, struct scan_entry *const *directories, size_t count) {
	size_t length = count >= MIN_TO_SHARE ? shared_length(directories, count) : 0;
	auto_free char *shared = must(strndup(directories[0]->path, length));
	auto_close int base = length > 0 ? open(shared, O_PATH | O_DIRECTORY | O_CLOEXEC) : -1;

	for (size_t i = 0; i < count; i++)
		update(lister, directories[i], base >= 0 ? base : AT_FDCWD, base >= 0 ? length : 0);
}
