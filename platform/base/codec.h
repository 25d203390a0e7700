/*
 * codec.h: handing a structure to another process of this same program, in a file.
 *
 * One function describes the structure and serves both directions, so they cannot drift apart.
 * Unpacking trusts the file: never use it on what a less trusted process wrote.
 */
#pragma once

#include "platform/base/buffer.h"

struct codec {
	struct buffer bytes;
	struct arena *arena; /* set when unpacking */
};

typedef void coder(struct codec *codec, void *value);

/* Returns a file in memory that holds value, or -1. */
int codec_pack(coder *code, const void *value);
bool codec_unpack(struct arena *arena, int fd, coder *code, void *value);

void code_bytes(struct codec *codec, void *value, size_t size);
void code_block(struct codec *codec, const char **block, size_t size);
/* It may be NULL. */
void code_string(struct codec *codec, const char **text);
void code_strings(struct codec *codec, strings *list);

#define code_value(codec, lvalue) code_bytes(codec, &(lvalue), sizeof(lvalue))

/* Codes a vector's length; the caller then codes each element. */
#define code_count(codec, vec)                                                                     \
	do {                                                                                       \
		code_value(codec, (vec)->count);                                                   \
		if ((codec)->arena != NULL)                                                        \
			(vec)->items = arena_alloc((codec)->arena,                                 \
						   ((vec)->count + 1) * sizeof(*(vec)->items));    \
	} while (0)

/* Copies the elements as they are; the caller then codes what they point to. */
#define code_vector(codec, vec)                                                                    \
	do {                                                                                       \
		code_count(codec, vec);                                                            \
		code_bytes(codec, (vec)->items, (vec)->count * sizeof(*(vec)->items));             \
	} while (0)
