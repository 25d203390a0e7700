/* codec.c: handing a structure to another process of this same program. */
#include "platform/base/codec.h"

#include <string.h>

#include "platform/base/fd.h"
#include "platform/base/file.h"

void code_bytes(struct codec *codec, void *value, size_t size) {
	if (codec->arena == NULL) {
		buffer_add(&codec->bytes, value, size);
		return;
	}
	if (size > codec->bytes.length)
		abort();
	memcpy(value, buffer_text(&codec->bytes), size);
	buffer_consume(&codec->bytes, size);
}

void code_block(struct codec *codec, const char **block, size_t size) {
	if (codec->arena != NULL)
		*block = arena_alloc(codec->arena, size + 1);
	code_bytes(codec, (char *)*block, size);
}

void code_string(struct codec *codec, const char **text) {
	size_t size = codec->arena == NULL && *text != NULL ? strlen(*text) + 1 : 0;

	code_bytes(codec, &size, sizeof(size));
	if (size > 0)
		code_block(codec, text, size - 1);
	else if (codec->arena != NULL)
		*text = NULL;
}

void code_strings(struct codec *codec, strings *list) {
	code_count(codec, list);
	vec_each (text, list)
		code_string(codec, text);
}

int codec_pack(coder *code, const void *value) {
	struct codec codec = {0};

	code(&codec, (void *)value);

	int fd = file_holding(codec.bytes.data, codec.bytes.length);

	buffer_free(&codec.bytes);
	return fd;
}

bool codec_unpack(struct arena *arena, int fd, coder *code, void *value) {
	struct codec codec = {.arena = arena};
	bool whole = fd_read_all(fd, &codec.bytes, SIZE_MAX - 1);

	if (whole)
		code(&codec, value);
	buffer_free(&codec.bytes);
	return whole;
}
