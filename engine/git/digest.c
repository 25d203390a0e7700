/*
 * digest.c: telling an index that was only refreshed from one whose entries differ.
 *
 * "git status" rewrites the index, with new times for the same entries. Git lists no index outside
 * its repository, so this walks the entries itself, as a reader: a command may have written them.
 * An index that it cannot follow is compared as any other file is.
 */
#include "engine/git/digest.h"

#include <string.h>

#include "engine/git/memo.h"
#include "platform/base/fd.h"
#include "platform/base/text.h"
#include "platform/reader.h"

enum { MAX_INDEX = 512 << 20, HEADER_SIZE = 12, MODE_AT = 24, STAT_SIZE = 40 };
enum { SHA1_SIZE = 20, SHA256_SIZE = 32 };
enum { EXTENDED = 0x40, NAME_MASK = 0xfff };

static uint32_t number_at(const unsigned char *bytes, size_t size) {
	return size == 0 ? 0 : number_at(bytes, size - 1) << 8 | bytes[size - 1];
}

/* Appends what counts of the entry, and returns its size; or 0 if it is none. */
static size_t take_entry(const unsigned char *entry, size_t room, uint32_t version,
			 size_t object_size, size_t *name_length, struct buffer *kept) {
	size_t at = STAT_SIZE + object_size;
	size_t shared = 0;

	if (room < at + 2)
		return 0;
	size_t stated = number_at(entry + at, 2) & NAME_MASK;
	at += entry[at] & EXTENDED ? 4 : 2;
	if (version == 4) { /* a name starts as the last one, less this many bytes */
		size_t cut = SIZE_MAX;

		for (bool more = true; more && at < room; more = entry[at++] & 0x80)
			cut = (cut + 1) << 7 | (entry[at] & 0x7fU);
		shared = *name_length - cut;
	}

	const unsigned char *end = at < room ? memchr(entry + at, 0, room - at) : NULL;
	if (end == NULL)
		return 0;
	size_t size = (size_t)(end - entry) + 1;
	*name_length = shared + size - 1 - at;
	if (stated != (*name_length < NAME_MASK ? *name_length : NAME_MASK))
		return 0;
	buffer_add(kept, entry + MODE_AT, 4);
	buffer_add(kept, entry + STAT_SIZE, size - STAT_SIZE);
	size = version == 4 ? size : (size + 7) & ~(size_t)7;
	return size <= room ? size : 0;
}

static uint64_t digest_with(const struct buffer *index, size_t object_size) {
	const unsigned char *bytes = (const unsigned char *)index->data;
	uint32_t version = number_at(bytes + 4, 4);
	auto_buffer struct buffer kept = {0};
	size_t at = HEADER_SIZE;
	size_t name_length = 0;

	for (uint32_t left = number_at(bytes + 8, 4); left > 0; left--) {
		size_t size = take_entry(bytes + at, index->length - at, version, object_size,
					 &name_length, &kept);

		if (size == 0)
			return 0;
		at += size;
	}
	/* A split index keeps most entries in another file, which this extension names. */
	if (index->length - at >= 4 && memcmp(bytes + at, "link", 4) == 0)
		buffer_add(&kept, bytes + at, index->length - at);
	return version >= 2 && version <= 4 ? text_hash(buffer_text(&kept), kept.length) | 1 : 0;
}

uint64_t git_index_hash(const struct buffer *index) {
	if (index->length < HEADER_SIZE)
		return 0;
	return digest_with(index, SHA1_SIZE) ?: digest_with(index, SHA256_SIZE);
}

static bool print_hash(void) {
	auto_buffer struct buffer index = {0};
	uint64_t hash = fd_read_all(STDIN_FILENO, &index, MAX_INDEX) ? git_index_hash(&index) : 0;

	return fd_write(STDOUT_FILENO, &hash, sizeof(hash));
}

static enum git_result ask_digest(int fd, UNUSED const void *context, struct buffer *answer,
				  struct error *err) {
	struct reader reader = {
		.function = print_hash, .directory = "/", .input = fd, .limit = sizeof(uint64_t)};
	char signature[4];

	/* Most files of that name are not git's, and need no process. */
	if (pread(fd, signature, 4, 0) != 4 || memcmp(signature, "DIRC", 4) != 0)
		return GIT_ANSWERED;
	return reader_run(&reader, answer, err) == 0 ? GIT_ANSWERED : GIT_FAILED;
}

static uint64_t digest_in(const struct buffer *answer) {
	uint64_t digest = 0;

	if (answer->length == sizeof(digest))
		memcpy(&digest, answer->data, sizeof(digest));
	return digest;
}

uint64_t git_index_digest(int fd) {
	auto_buffer struct buffer answer = {0};

	ask_digest(fd, NULL, &answer, &(struct error){0});
	return digest_in(&answer);
}

uint64_t git_index_digest_recall(const char *state, const char *path) {
	auto_buffer struct buffer answer = {0};

	git_recall(state, path, &(struct git_source){"digest", ask_digest}, &answer,
		   &(struct error){0});
	return digest_in(&answer);
}
