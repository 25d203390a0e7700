/* text.c: strings, and making untrusted text safe to show. */
#include "platform/base/text.h"

#include <stdio.h>
#include <string.h>

#include "platform/base/utf8.h"

bool text_equal(const char *a, const char *b) {
	return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

bool text_starts(const char *text, const char *prefix) {
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool text_ends(const char *text, const char *suffix) {
	size_t length = strlen(text);
	size_t tail = strlen(suffix);

	return length >= tail && memcmp(text + length - tail, suffix, tail) == 0;
}

bool text_among(const char *word, const char *words) {
	size_t length = strlen(word);

	while (*words != '\0') {
		const char *end = strchrnul(words, ' ');

		if ((size_t)(end - words) == length && memcmp(words, word, length) == 0)
			return true;
		words = *end != '\0' ? end + 1 : end;
	}
	return false;
}

unsigned text_index(const char *text, const char *const *names, unsigned count) {
	unsigned index = 0;

	while (index < count && !text_equal(text, names[index]))
		index++;
	return index;
}

char *text_trim(struct arena *arena, const char *text) {
	static const char blanks[] = " \t\r\n";

	text += strspn(text, blanks);
	size_t length = strlen(text);
	while (length > 0 && strchr(blanks, text[length - 1]) != NULL)
		length--;
	return arena_strndup(arena, text, length);
}

void text_copy(char *to, size_t size, const char *from) {
	size_t length = strnlen(from, size - 1);

	memmove(to, from, length);
	to[length] = '\0';
}

bool text_number(const char *text, uint64_t max, uint64_t *number) {
	size_t digits = strspn(text, "0123456789");

	if (digits == 0 || digits > 18 || text[digits] != '\0')
		return false;
	*number = strtoull(text, NULL, 10);
	return *number <= max;
}

bool text_wildcard(const char *pattern, const char *text) {
	const char *after_star = NULL;
	const char *retry = NULL;

	while (*text != '\0') {
		if (*pattern == '*') {
			after_star = ++pattern;
			retry = text;
		} else if (*pattern == *text) {
			pattern++;
			text++;
		} else if (after_star != NULL) {
			pattern = after_star;
			text = ++retry;
		} else {
			return false;
		}
	}
	return pattern[strspn(pattern, "*")] == '\0';
}

char *text_hex(struct arena *arena, const void *bytes, size_t size) {
	char *text = arena_alloc(arena, size * 2 + 1);

	for (size_t i = 0; i < size; i++)
		snprintf(text + i * 2, 3, "%02x", ((const unsigned char *)bytes)[i]);
	return text;
}

int hex_digit(int character) {
	if (character >= '0' && character <= '9')
		return character - '0';
	character |= 0x20;
	return character >= 'a' && character <= 'f' ? character - 'a' + 10 : -1;
}

char *text_percent_decode(struct arena *arena, const char *text) {
	char *plain = arena_alloc(arena, strlen(text) + 1);

	for (char *next = plain; *text != '\0'; text++) {
		if (*text == '%' && hex_digit(text[1]) >= 0 && hex_digit(text[2]) >= 0) {
			*next++ = (char)(hex_digit(text[1]) * 16 + hex_digit(text[2]));
			text += 2;
		} else {
			*next++ = *text;
		}
	}
	return plain;
}

/* FNV-1a. Project ids come from it and name stored files, so it must not change. */
uint64_t text_hash(const char *text, size_t length) {
	uint64_t hash = 0xcbf29ce484222325;

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)text[i]) * 0x100000001b3;
	return hash;
}

char *text_escape(struct arena *arena, const char *text) {
	auto_buffer struct buffer safe = {0};
	uint32_t character;

	for (const char *end = text + strlen(text); text < end;) {
		size_t length = utf8_decode(text, (size_t)(end - text), &character);

		if (*text == '\n' || *text == '\t' || *text == '\r')
			buffer_add_text(&safe, *text == '\n'   ? "\\n"
					       : *text == '\t' ? "\\t"
							       : "\\r");
		else if (length == 0 || character < ' ' || character == 0x7f)
			buffer_printf(&safe, "\\x%02x", (unsigned char)*text);
		else if (unicode_is_invisible(character))
			buffer_printf(&safe, "\\u%04x", character);
		else
			buffer_add(&safe, text, length);
		text += length > 0 ? length : 1;
	}
	return buffer_copy(arena, &safe);
}

const char *shell_quote(struct arena *arena, const char *text) {
	static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				    "0123456789_-+.,/:@%";
	auto_buffer struct buffer quoted = {0};

	if (*text != '\0' && text[strspn(text, plain)] == '\0')
		return text;
	buffer_add_byte(&quoted, '\'');
	for (; *text != '\0'; text++) {
		if (*text == '\'')
			buffer_add_text(&quoted, "'\\''");
		else
			buffer_add_byte(&quoted, *text);
	}
	buffer_add_byte(&quoted, '\'');
	return buffer_copy(arena, &quoted);
}

char *shell_join(struct arena *arena, const char *const *words) {
	strings quoted = {0};

	for (; *words != NULL; words++)
		vec_push(arena, &quoted, shell_quote(arena, *words));
	return strings_join(arena, &quoted, " ");
}

const char *env_value(const char *name) {
	const char *value = getenv(name);

	return value != NULL && *value != '\0' ? value : NULL;
}

const char *size_text(struct arena *arena, uint64_t bytes) {
	static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB"};
	double size = (double)bytes;
	size_t unit = 0;

	for (; size >= 1000 && unit + 1 < COUNT(units); unit++)
		size /= 1024;
	return arena_printf(arena, "%.*f %s", unit > 0 && size < 10, size, units[unit]);
}
