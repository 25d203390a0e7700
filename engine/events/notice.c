/* notice.c: something to tell the user about their settings. */
#include "engine/events/notice.h"

#include "platform/base/text.h"

const char *notice_text(struct arena *arena, const struct notice *notice) {
	auto_buffer struct buffer text = {0};

	if (notice->file != NULL && notice->position != NULL)
		buffer_printf(&text, "%s:%s: ", notice->file, notice->position);
	else if (notice->scope != NULL)
		buffer_printf(&text, "%s: ", notice->file ?: "the command line");
	if (notice->subject != NULL)
		buffer_printf(&text, "%s: ", notice->subject);
	buffer_add_text(&text, notice->problem);
	if (notice->outcome != NULL)
		buffer_printf(&text, "; %s", notice->outcome);
	return buffer_copy(arena, &text);
}

const char *notice_text_with_cure(struct arena *arena, const struct notice *notice) {
	const char *text = notice_text(arena, notice);

	return notice->cure != NULL ? arena_printf(arena, "%s; %s", text, notice->cure) : text;
}

bool notice_same(const struct notice *a, const struct notice *b) {
	return a->level == b->level && text_equal(a->file, b->file) &&
	       text_equal(a->subject, b->subject) && text_equal(a->problem, b->problem);
}
