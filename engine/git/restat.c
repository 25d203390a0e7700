/*
 * restat.c: changing the time and size that an index remembers of a file.
 *
 * They are only git's cache, but no git command sets them. Nothing is parsed here: git has listed
 * the entry, so its bytes are known, and are searched for and overwritten in place.
 */
#include "engine/git/restat.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>

#include "engine/git/lock.h"
#include "platform/base/crypto.h"
#include "platform/base/directory.h"
#include "platform/base/fd.h"
#include "platform/base/file.h"
#include "platform/base/text.h"

enum { MAX_INDEX = 512 << 20, MAX_HASH = 32, HEADER = 12, MAX_MISSING = 256 };
enum { FLAGS_SIZE = 2, FLAG_EXTENDED = 0x40, MORE_DIGITS = 0x80 };

/* How an entry starts on disk. */
struct head {
	uint32_t stat[sizeof(struct git_stat) / sizeof(uint32_t)];
	unsigned char object[MAX_HASH];
};

static size_t hash_size(const struct git_entry *entry) {
	return strlen(entry->object) / 2 < MAX_HASH ? strlen(entry->object) / 2 : MAX_HASH;
}

static struct head encode(const struct git_entry *entry) {
	struct head head = {0};

	memcpy(head.stat, &entry->stat, sizeof(head.stat));
	for (size_t i = 0; i < COUNT(head.stat); i++)
		head.stat[i] = htonl(head.stat[i]);
	for (size_t i = 0; i < hash_size(entry); i++)
		head.object[i] = (unsigned char)(hex_digit(entry->object[2 * i]) * 16 +
						 hex_digit(entry->object[2 * i + 1]));
	return head;
}

/* Version 4 keeps only the end of a name, after a number. A NUL follows the buffer. */
static bool has_name(const struct buffer *index, size_t flags, const char *name) {
	size_t at = flags + (index->data[flags] & FLAG_EXTENDED ? 2 * FLAGS_SIZE : FLAGS_SIZE);
	bool shortened = index->data[7] == 4;

	while (shortened && at < index->length && (index->data[at++] & MORE_DIGITS))
		continue;
	return at < index->length && (shortened ? text_ends : text_equal)(name, index->data + at);
}

/* Returns where the entry starts, or 0. Its first bytes, up to skipped, may be any. */
static size_t search(const struct buffer *index, size_t from, const struct git_entry *entry,
		     size_t skipped) {
	struct head head = encode(entry);
	size_t size = sizeof(head.stat) + hash_size(entry) - skipped;

	for (from += skipped; from < index->length; from++) {
		const char *found = memmem(index->data + from, index->length - from,
					   (char *)&head + skipped, size);

		if (found == NULL)
			break;
		from = (size_t)(found - index->data);
		if (has_name(index, from + size, entry->name))
			return from - skipped;
	}
	return 0;
}

static void overwrite(struct buffer *index, size_t at, const struct git_restat *change) {
	uint32_t time[] = {htonl(change->mtime), 0};
	uint32_t size = htonl(change->size);

	memcpy(index->data + at + offsetof(struct git_stat, mtime), time, sizeof(time));
	memcpy(index->data + at + offsetof(struct git_stat, size), &size, sizeof(size));
}

typedef bool editor(struct buffer *index, const git_restats *changes, struct error *err);

/* Each entry that is missing costs a search of the whole index. */
static bool edit_those_left(struct buffer *index, const git_restats *changes,
			    UNUSED struct error *err) {
	size_t from = HEADER;
	unsigned missing = 0;

	vec_each (change, changes) {
		size_t skipped = sizeof(change->entry.stat);
		size_t at = search(index, from, &change->entry, skipped)
				    ?: search(index, HEADER, &change->entry, skipped);

		if (at != 0)
			overwrite(index, from = at, change);
		else if (++missing == MAX_MISSING)
			break;
	}
	return true;
}

static bool edit_all(struct buffer *index, const git_restats *changes, struct error *err) {
	size_t from = HEADER;

	vec_each (change, changes) {
		struct git_entry changed = change->entry;

		changed.stat.mtime = change->mtime;
		changed.stat.mtime_ns = 0;
		changed.stat.size = change->size;
		/* A run that started beside this one may have made the same change. */
		from = search(index, from, &change->entry, 0) ?: search(index, from, &changed, 0);
		if (from == 0) {
			error_set(err, 0, "its index has just changed, or is split");
			return error_cure(err,
					  "try again, or run: git update-index --no-split-index");
		}
		overwrite(index, from, change);
		from += sizeof(changed.stat);
	}
	return true;
}

static bool seal(struct buffer *index, size_t sum_size, struct error *err) {
	if (index->length < HEADER + sum_size)
		return error_set(err, 0, "its index is cut short");
	if (!crypto_load(err))
		return false;
	git_checksum(index->data, index->length - sum_size,
		     (unsigned char *)index->data + index->length - sum_size, sum_size);
	return true;
}

/* The file keeps its time, by which git knows the other entries that are too new to trust. */
static bool rewrite(int source, int directory, int lock, editor *edit, const git_restats *changes,
		    struct error *err) {
	auto_close int fd = openat(source, "index", O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	auto_buffer struct buffer index = {0};
	struct stat info;

	if (fd < 0 || fstat(fd, &info) != 0 || !S_ISREG(info.st_mode) ||
	    !fd_read_all(fd, &index, MAX_INDEX))
		return error_set(err, errno, "cannot read its index");
	if (!edit(&index, changes, err) || !seal(&index, hash_size(&changes->items[0].entry), err))
		return false;
	if (!file_size_allowed(index.length) || !fd_write(lock, index.data, index.length) ||
	    (geteuid() == 0 && fchown(lock, info.st_uid, info.st_gid) != 0) ||
	    fchmod(lock, info.st_mode & ACCESSPERMS) != 0 ||
	    futimens(lock, (struct timespec[]){info.st_atim, info.st_mtim}) != 0 ||
	    renameat(directory, "index.lock", directory, "index") != 0)
		return error_set(err, errno, "cannot write its index");
	return true;
}

static bool restat(const char *from, const char *directory, editor *edit,
		   const git_restats *changes, struct error *err) {
	if (changes->count == 0)
		return true;

	auto_close int source = directory_open(AT_FDCWD, from);
	auto_close int place = directory_open(AT_FDCWD, directory);
	auto_close int lock = git_lock(place, "index.lock", err);
	if (lock < 0)
		return false;
	if (rewrite(source, place, lock, edit, changes, err))
		return true;
	unlinkat(place, "index.lock", 0);
	return false;
}

bool git_restat(const char *directory, const git_restats *changes, struct error *err) {
	return restat(directory, directory, edit_all, changes, err);
}

bool git_restat_copy(const char *from, const char *to, const git_restats *changes,
		     struct error *err) {
	return restat(from, to, edit_those_left, changes, err);
}
