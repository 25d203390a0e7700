/* notice.c: something to tell the user about their settings. */
#include "engine/events/notice.h"

#include "platform/base/buffer.h"
#include "platform/base/error.h"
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
	if (notice->more > 0)
		buffer_printf(&text, " (and %zu more like it, %zu in all)", notice->more,
			      notice->more + 1);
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

struct notice *notices_find_kind(const notices *list, const struct notice *notice) {
	vec_each (other, list)
		if (notice->kind != NULL && text_equal(other->kind, notice->kind) &&
		    other->level == notice->level && text_equal(other->file, notice->file) &&
		    text_equal(other->subject, notice->subject))
			return other;
	return NULL;
}

notices notices_fold(struct arena *arena, const notices *list) {
	notices folded = {0};

	vec_each (notice, list) {
		struct notice *first = notices_find_kind(&folded, notice);

		if (first != NULL)
			first->more += 1 + notice->more;
		else
			vec_push(arena, &folded, *notice);
	}
	return folded;
}

void notices_say(const notices *list, bool quiet) {
	auto_arena struct arena arena = {0};
	notices folded = notices_fold(&arena, list);

	vec_each (notice, &folded)
		if (notice->level == NOTICE_WARNING)
			say_unless(quiet && !notice->insistent, "%s",
				   notice_text_with_cure(&arena, notice));
}
