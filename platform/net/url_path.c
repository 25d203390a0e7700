/* url_path.c: the path of a URL, and the ways in which servers may read it. */
#include "platform/net/url_path.h"

#include <locale.h>
#include <string.h>
#include <strings.h>
#include <wctype.h>

#include "platform/base/text.h"
#include "platform/base/utf8.h"

/* How many dots a segment is made of, plain or escaped; 0 if it holds anything else. */
static unsigned count_dots(const char *segment, size_t length) {
	unsigned dots = 0;

	for (size_t i = 0; i < length; dots++) {
		if (segment[i] != '.' && strncasecmp(segment + i, "%2e", 3) != 0)
			return 0;
		i += segment[i] == '.' ? 1 : 3;
	}
	return dots;
}

const char *url_path_normalize(struct arena *arena, const char *path) {
	char *normal = arena_alloc(arena, strlen(path) + 2);
	char *end = normal;

	if (path[0] != '/')
		return path;
	for (size_t length; *path != '\0'; path += length) {
		length = strcspn(++path, "/\\");
		unsigned dots = count_dots(path, length);

		if (dots == 2)
			end = memrchr(normal, '/', (size_t)(end - normal)) ?: normal;
		if (dots != 1 && dots != 2) {
			*end++ = '/';
			end = mempcpy(end, path, length);
		} else if (path[length] == '\0') {
			*end++ = '/';
		}
	}
	*end = '\0';
	return normal + strspn(normal, "/") - 1;
}

char *url_path_decode(struct arena *arena, const char *path) {
	char *decoded = arena_alloc(arena, strlen(path) + 1);
	size_t length = 0;

	for (; *path != '\0'; path++) {
		char byte = *path;

		if (byte == '%') {
			if (hex_digit(path[1]) < 0 || hex_digit(path[2]) < 0)
				return NULL;
			byte = (char)(hex_digit(path[1]) * 16 + hex_digit(path[2]));
			path += 2;
		}
		if (byte != '/' || length == 0 || decoded[length - 1] != '/')
			decoded[length++] = byte;
	}
	return strlen(decoded) == length && utf8_valid(decoded, length) ? decoded : NULL;
}

static bool starts_ambiguity(const char *at) {
	unsigned char byte = (unsigned char)*at;

	if (byte == '/') {
		size_t dots = strspn(at + 1, ".");

		return (dots == 1 || dots == 2) && strchr("/;", at[1 + dots]) != NULL;
	}
	if (byte == '%') /* some servers decode twice */
		return strncasecmp(at, "%2e", 3) == 0 || strncasecmp(at, "%2f", 3) == 0 ||
		       strncasecmp(at, "%5c", 3) == 0;
	return byte == '\\' || byte < ' ' || byte == 0x7f ||
	       (byte == 0xc2 && (unsigned char)at[1] < 0xa0);
}

bool url_path_is_ambiguous(const char *decoded) {
	for (const char *at = decoded; *at != '\0'; at++)
		if (starts_ambiguity(at))
			return true;
	/* Some servers take ";x" off each segment, and others end the path there. */
	return strchr(strchrnul(decoded, ';'), '/') != NULL;
}

char *url_path_fold(struct arena *arena, const char *decoded, bool into_ascii) {
	auto_buffer struct buffer folded = {0};
	locale_t unicode = NULL; /* loaded for the first letter that needs it */
	uint32_t letter;

	for (size_t size, left = strlen(decoded);
	     left > 0 && (size = utf8_decode(decoded, left, &letter)) > 0;
	     decoded += size, left -= size) {
		uint32_t lower = letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;

		if (size > 1 && (unicode = unicode ?: newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL)))
			lower = towlower_l(towupper_l(letter, unicode), unicode);
		utf8_encode(&folded, size > 1 && lower < 0x80 && !into_ascii ? letter : lower);
	}
	if (unicode != NULL)
		freelocale(unicode);
	return arena_strdup(arena, buffer_text(&folded));
}
