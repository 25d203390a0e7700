/* regex.c: "extract" patterns. */
#include "platform/base/regex.h"

#include <string.h>

#include "platform/base/clock.h"
#include "platform/base/utf8.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <time.h>

#include "platform/base/lazy.h"

enum { MATCH_LIMIT = 10 * 1000 * 1000, HEAP_LIMIT_KIB = 64 * 1024, TIME_LIMIT_MS = 1000 };

#define FUNCTIONS(F)                                                                               \
	F(pcre2_code_free_8)                                                                       \
	F(pcre2_compile_8)                                                                         \
	F(pcre2_compile_context_create_8)                                                          \
	F(pcre2_compile_context_free_8)                                                            \
	F(pcre2_get_error_message_8)                                                               \
	F(pcre2_get_ovector_pointer_8)                                                             \
	F(pcre2_match_8)                                                                           \
	F(pcre2_match_context_create_8)                                                            \
	F(pcre2_match_context_free_8)                                                              \
	F(pcre2_match_data_create_8)                                                               \
	F(pcre2_match_data_free_8)                                                                 \
	F(pcre2_pattern_info_8)                                                                    \
	F(pcre2_set_callout_8)                                                                     \
	F(pcre2_set_heap_limit_8)                                                                  \
	F(pcre2_set_match_limit_8)                                                                 \
	F(pcre2_set_newline_8)

bool regex_library_load(struct error *err);
LAZY_LIBRARY(regex_library_load, "libpcre2-8.so.0", FUNCTIONS)

static bool is_shorthand(const char *text) {
	return text[0] == '\\' && text[1] != '\0' && strchr("dDsSwW", text[1]) != NULL;
}

/* JavaScript's \s and \S, as the insides of a class. PCRE2's own know only ASCII. */
static const char spaces[] =
	"\\t-\\r \\u00a0\\u1680\\u2000-\\u200a\\u2028\\u2029\\u202f\\u205f\\u3000\\ufeff";
static const char non_spaces[] =
	"\\u0000-\\u0008\\u000e-\\u001f!-\\u009f\\u00a1-\\u167f\\u1681-\\u1fff"
	"\\u200b-\\u2027\\u202a-\\u202e\\u2030-\\u205e\\u2060-\\u2fff\\u3001-\\ufefe\\uff00-"
	"\U0010ffff";

/* To JavaScript the hyphen in [\w-.] is itself; to PCRE2 it is a mistake, until it is escaped. */
static void translate(struct buffer *out, const char *pattern, bool unicode) {
	bool after_shorthand = false;
	bool in_class = false;

	for (const char *at = pattern; *at != '\0';) {
		size_t length = at[0] == '\\' && at[1] != '\0' ? 2 : 1;

		if (*at == '-' && (after_shorthand || is_shorthand(at + 1)))
			buffer_add_byte(out, '\\');
		if (unicode && length == 2 && (at[1] == 's' || at[1] == 'S'))
			buffer_printf(out, in_class ? "%s" : "[%s]",
				      at[1] == 's' ? spaces : non_spaces);
		else
			buffer_add(out, at, length);
		in_class = *at == '[' || (in_class && *at != ']');
		after_shorthand = is_shorthand(at);
		at += length;
	}
}

static pcre2_code *compile(const char *pattern, bool unicode, struct error *err) {
	/* With these, PCRE2 reads a pattern as JavaScript does. The callouts keep the time. */
	uint32_t options = PCRE2_ALT_BSUX | PCRE2_ALLOW_EMPTY_CLASS | PCRE2_MATCH_UNSET_BACKREF |
			   PCRE2_DOLLAR_ENDONLY | PCRE2_NEVER_BACKSLASH_C | PCRE2_AUTO_CALLOUT;
	auto_buffer struct buffer source = {0};
	PCRE2_UCHAR message[128];
	PCRE2_SIZE offset;
	int code;

	if (!regex_library_load(err))
		return NULL;
	pcre2_compile_context *context = must(pcre2_compile_context_create(NULL));
	pcre2_set_newline(context, PCRE2_NEWLINE_ANYCRLF);
	translate(&source, pattern, unicode);
	pcre2_code *compiled = pcre2_compile((PCRE2_SPTR)buffer_text(&source), source.length,
					     options | (unicode ? PCRE2_UTF : PCRE2_NEVER_UTF),
					     &code, &offset, context);
	pcre2_compile_context_free(context);
	if (compiled == NULL) {
		pcre2_get_error_message(code, message, sizeof(message));
		error_set(err, 0, "does not compile: %s", (char *)message);
	}
	return compiled;
}

bool regex_check(const char *pattern, struct error *err) {
	pcre2_code *compiled = compile(pattern, true, err);
	uint32_t groups = 0;

	if (compiled == NULL)
		return false;
	pcre2_pattern_info(compiled, PCRE2_INFO_CAPTURECOUNT, &groups);
	pcre2_code_free(compiled);
	return groups > 0 || error_set(err, 0, "has no group in parentheses");
}

struct clock {
	uint64_t deadline, steps;
};

/* Not the wall clock: a busy machine must not turn a mask into a deny. */
static uint64_t processor_ms(void) {
	struct timespec used;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
	return (uint64_t)timespec_ms(used);
}

/* The match limit starts anew at each position, so a long text needs a limit on time too. */
static int keep_time(UNUSED pcre2_callout_block *block, void *context) {
	struct clock *clock = context;
	bool late = ++clock->steps % 256 == 0 && processor_ms() > clock->deadline;

	return late ? PCRE2_ERROR_CALLOUT : 0;
}

static enum regex_result find_captures(struct arena *arena, const char *pattern, const char *text,
				       size_t size, spans *captures) {
	struct error err;
	bool unicode = utf8_valid(text, size);
	pcre2_code *compiled = compile(pattern, unicode, &err);

	if (compiled == NULL)
		return REGEX_RAN_AWAY;
	pcre2_match_data *match = must(pcre2_match_data_create(2, NULL));
	pcre2_match_context *limits = must(pcre2_match_context_create(NULL));
	const PCRE2_SIZE *found = pcre2_get_ovector_pointer(match);
	struct clock clock = {processor_ms() + TIME_LIMIT_MS, 0};
	enum regex_result result = REGEX_OK;

	pcre2_set_match_limit(limits, MATCH_LIMIT);
	pcre2_set_heap_limit(limits, HEAP_LIMIT_KIB);
	pcre2_set_callout(limits, keep_time, &clock);
	for (size_t at = 0, taken = 0; at <= size && result == REGEX_OK;) {
		int count = pcre2_match(compiled, (PCRE2_SPTR)text, size, at, PCRE2_NO_UTF_CHECK,
					match, limits);

		if (count == PCRE2_ERROR_NOMATCH)
			break;
		if (count < 0 || count == 1 || found[2] == PCRE2_UNSET) {
			result = count < 0 ? REGEX_RAN_AWAY : REGEX_GROUP_UNSET;
		} else if (found[2] >= taken && found[3] > found[2]) {
			vec_push(arena, captures, (struct span){found[2], found[3]});
			taken = found[3];
		}
		at = found[1] > at ? found[1] : at + 1;
		while (unicode && at < size && (text[at] & 0xc0) == 0x80)
			at++;
	}
	pcre2_match_context_free(limits);
	pcre2_match_data_free(match);
	pcre2_code_free(compiled);
	return result;
}

enum regex_result regex_captures(struct arena *arena, const char *pattern, const char *text,
				 size_t size, spans *captures) {
	static const char mark[] = "\xef\xbb\xbf";
	size_t skipped =
		size >= strlen(mark) && memcmp(text, mark, strlen(mark)) == 0 ? strlen(mark) : 0;
	size_t first = captures->count;

	/* Nobody sees a byte-order mark, so "^key=" is meant to match after one. */
	enum regex_result result =
		find_captures(arena, pattern, text + skipped, size - skipped, captures);
	for (size_t i = first; i < captures->count; i++) {
		captures->items[i].start += skipped;
		captures->items[i].end += skipped;
	}
	if (skipped > 0 && result == REGEX_OK && captures->count == first)
		return find_captures(arena, pattern, text, size, captures);
	return result;
}
