/* lines.c: cutting input into lines of bounded length. */
#include "platform/base/lines.h"

#include <string.h>

enum line_result line_next(struct line_reader *reader, const char **line, size_t *length) {
	struct buffer *input = &reader->input;

	for (;;) {
		buffer_consume(input, reader->taken);
		reader->taken = 0;
		*line = buffer_text(input);

		const char *end =
			memchr(*line + reader->searched, '\n', input->length - reader->searched);
		bool was_skipping = reader->skipping;
		*length = end != NULL ? (size_t)(end - *line) : input->length;
		reader->searched = end != NULL ? 0 : input->length;
		if (end == NULL && !was_skipping && *length <= MAX_LINE_LENGTH)
			return LINE_NONE;
		reader->taken = *length + (end != NULL);
		reader->searched = 0;
		reader->skipping = end == NULL;
		if (!was_skipping)
			return *length <= MAX_LINE_LENGTH ? LINE_READY : LINE_TOO_LONG;
		if (end == NULL) {
			buffer_consume(input, reader->taken);
			reader->taken = 0;
			return LINE_NONE;
		}
	}
}
