/* rows.c: a run and its items in words, for the Activity tab. */
#include "tui/panel/activity/rows.h"

#include <inttypes.h>
#include <string.h>

#include "platform/base/map.h"
#include "platform/base/text.h"
#include "tui/panel/activity/model.h"

enum { SECOND = 1000, MINUTE = 60 * SECOND, HOUR = 60 * MINUTE, DAY = 24 * HOUR };
enum { CHART_SPANS = METER_SPANS - 2 }; /* the newest is still being counted */

enum item_group item_group(const struct history_item *item) {
	const struct event *event = &item->event;

	if (event->kind == EVENT_GUARD)
		return GROUP_WARNINGS;
	if (event->verdict == VERDICT_DENY)
		return GROUP_REFUSED;
	if (event_is_listener(event))
		return GROUP_PORTS;
	return event->kind == EVENT_HOST ? GROUP_HOSTS : GROUP_OTHER;
}

static const char *verdict_word(const struct event *event) {
	return event_is_listener(event) ? "listen" : event_verdict_name(event->verdict);
}

bool item_matches(const struct history_item *item, const char *wanted) {
	const struct event *event = &item->event;
	const char *texts[] = {event->target, verdict_word(event), event->process,
			       event->reason, event->path ?: "",   event->rule ?: ""};

	for (size_t i = 0; i < COUNT(texts); i++)
		if (strcasestr(texts[i], wanted) != NULL)
			return true;
	return false;
}

static uint64_t elapsed(const struct past_run *run) {
	uint64_t now = event_clock();

	if (run->outcome == RUN_EXITED)
		return run->duration_ms;
	return now > run->began ? now - run->began : 0;
}

static const char *duration_text(struct arena *arena, uint64_t ms, bool exact) {
	if (ms < SECOND && exact)
		return arena_printf(arena, "%" PRIu64 " ms", ms);
	if (ms < MINUTE)
		return arena_printf(arena, "%" PRIu64 " s", ms / SECOND);
	if (ms < HOUR && exact)
		return arena_printf(arena, "%" PRIu64 " min %" PRIu64 " s", ms / MINUTE,
				    ms % MINUTE / SECOND);
	if (ms < HOUR)
		return arena_printf(arena, "%" PRIu64 " min", ms / MINUTE);
	return arena_printf(arena, "%" PRIu64 " h %" PRIu64 " min", ms / HOUR, ms % HOUR / MINUTE);
}

static const char *outcome_text(struct arena *arena, const struct past_run *run) {
	if (run->outcome == RUN_EXITED)
		return arena_printf(arena, "exit %d", run->exit_status);
	if (run->outcome != RUN_UNKNOWN)
		return run->outcome == RUN_REFUSED ? "not run" : "unsandboxed";
	return run->live ? "running" : "no exit status";
}

bool run_matches(const struct past_run *run, const char *wanted) {
	auto_arena struct arena arena = {0};

	return wanted[0] == '\0' || strcasestr(run->command, wanted) != NULL ||
	       strcasestr(outcome_text(&arena, run), wanted) != NULL;
}

static uint64_t peak_of(const struct meter *meter, uint64_t newest) {
	uint64_t peak = 0;

	for (uint64_t span = newest - CHART_SPANS; span <= newest; span++)
		peak = meter_read(meter, span) > peak ? meter_read(meter, span) : peak;
	return peak;
}

/* A chart and the latest rate; NULL if nothing has moved lately. */
static const char *rate_text(struct arena *arena, const struct meter *meter) {
	static const char *const bars[] = {"▁", "▂", "▃", "▄", "▅", "▆", "▇"};
	uint64_t last = history_span() - 1;
	uint64_t peak = peak_of(meter, last);
	strings chart = {0};

	if (meter_read(meter, last) + meter_read(meter, last - 1) == 0)
		return NULL;
	for (uint64_t span = last - CHART_SPANS + 1; span <= last; span++)
		vec_push(arena, &chart, bars[meter_read(meter, span) / (peak / COUNT(bars) + 1)]);
	return arena_printf(arena, "%s %s/s", strings_join(arena, &chart, ""),
			    size_text(arena, meter_read(meter, last) * SECOND / PROGRESS_EVERY_MS));
}

uint64_t run_changes_in(const struct past_run *run) {
	uint64_t ms = elapsed(run);

	if (ms < MINUTE || peak_of(&run->meter, history_span()) > 0)
		return SECOND - ms % SECOND;
	return MINUTE - ms % MINUTE;
}

static void add_note(struct arena *arena, strings *notes, const char *text) {
	if (text != NULL && text[0] != '\0')
		vec_push(arena, notes, text);
}

static const char *counted(struct arena *arena, size_t count, const char *one, const char *many) {
	return count > 0 ? arena_printf(arena, "%zu %s", count, count == 1 ? one : many) : NULL;
}

static const char *local_time(struct arena *arena, uint64_t ms, const char *format) {
	time_t seconds = (time_t)(ms / SECOND);
	struct tm parts;
	char text[64] = "?";

	if (localtime_r(&seconds, &parts) != NULL)
		strftime(text, sizeof(text), format, &parts);
	return arena_strdup(arena, text);
}

const char *run_day(struct arena *arena, const struct past_run *run) {
	const char *day = local_time(arena, run->began, "%F");

	if (text_equal(day, local_time(arena, event_clock(), "%F")))
		return "Today";
	return text_equal(day, local_time(arena, event_clock() - DAY, "%F")) ? "Yesterday" : day;
}

static const char *mark_of(const struct past_run *run, enum style *style) {
	bool exited = run->outcome == RUN_EXITED;
	bool failed = exited ? run->exit_status != 0 : run->outcome == RUN_REFUSED;

	*style = run->live ? STYLE_ACCENT : failed ? STYLE_FAULT : STYLE_PLAIN;
	return run->live ? "●" : failed ? "✗" : exited ? "✓" : "·";
}

/* Its requests have items of their own. */
static size_t count_hosts(struct arena *arena, const struct past_run *run) {
	struct map seen = {0};
	size_t count = 0;

	for (size_t i = 0; i < run->item_count; i++) {
		const struct event *event = &run->items[i]->event;
		const char *name = event->host ?: event->target;

		count += item_group(run->items[i]) == GROUP_HOSTS && map_mark(arena, &seen, name);
	}
	return count;
}

struct row run_row(struct arena *arena, const struct past_run *run) {
	struct row row = {.selectable = true, .id = run->id, .kind = ROW_RUN, .data = run};
	const char *mark = mark_of(run, &row.style);
	size_t counts[GROUP_COUNT] = {0};
	strings notes = {0};
	strings ports = {0};

	for (size_t i = 0; i < run->item_count; i++) {
		counts[item_group(run->items[i])]++;
		if (run->live && item_group(run->items[i]) == GROUP_PORTS)
			vec_push(arena, &ports,
				 arena_printf(arena, "%u", run->items[i]->event.port));
	}
	if (!run->live && (run->outcome != RUN_EXITED || run->exit_status != 0))
		add_note(arena, &notes, outcome_text(arena, run));
	if (run->live)
		add_note(arena, &notes, duration_text(arena, elapsed(run), false));
	add_note(arena, &notes, counted(arena, counts[GROUP_WARNINGS], "warning", "warnings"));
	add_note(arena, &notes, counted(arena, counts[GROUP_REFUSED], "refused", "refused"));
	if (!run->live && run->outcome == RUN_EXITED)
		add_note(arena, &notes, duration_text(arena, elapsed(run), true));
	if (ports.count > 0)
		add_note(arena, &notes,
			 arena_printf(arena, "listening on %s", strings_name_some(arena, &ports)));
	add_note(arena, &notes,
		 (run->live ? rate_text(arena, &run->meter) : NULL)
			 ?: counted(arena, count_hosts(arena, run), "host", "hosts"));

	add_note(arena, &notes, run->incomplete ? "more in the log" : NULL);

	row.text = arena_printf(arena, "%s %s %s", mark, local_time(arena, run->began, "%R"),
				run->command);
	row.cut_at_end = true;
	row.note = strings_join(arena, &notes, " · ");
	if (counts[GROUP_WARNINGS] + counts[GROUP_REFUSED] > 0)
		row.note_style = STYLE_CAUTION;
	return row;
}

void run_describe(const struct past_run *run, struct list *pane) {
	struct arena *arena = &pane->arena;
	strings facts = {0};
	enum style style;

	mark_of(run, &style);
	add_note(arena, &facts, outcome_text(arena, run));
	if (run->live || run->outcome == RUN_EXITED)
		add_note(arena, &facts, duration_text(arena, elapsed(run), !run->live));
	add_note(arena, &facts, local_time(arena, run->began, "%F %T"));
	add_note(arena, &facts, arena_printf(arena, "pid %d", run->pid));
	add_note(arena, &facts, run->traced ? "traced" : NULL);
	list_add_paragraph(pane, 0, STYLE_HEADING, run->command);
	list_add_paragraph(pane, 0, style, strings_join(arena, &facts, " · "));
}

static void add_traffic(struct arena *arena, strings *notes, const struct history_item *item) {
	if (item->open > 0 && item->run->live)
		add_note(arena, notes, arena_printf(arena, "%" PRIu64 " open", item->open));
	if (item->sent + item->received > 0)
		add_note(arena, notes,
			 arena_printf(arena, "%s in, %s out", size_text(arena, item->received),
				      size_text(arena, item->sent)));
	if (item->run->live)
		add_note(arena, notes, rate_text(arena, &item->meter));
}

struct row item_row(struct arena *arena, const struct history_item *item) {
	const struct event *event = &item->event;
	bool listener = event_is_listener(event);
	bool fine = listener || event->verdict == VERDICT_ALLOW;
	const char *subject =
		event->kind == EVENT_COMMAND ? "the call" : event_subject(arena, event);
	strings notes = {0};

	add_traffic(arena, &notes, item);
	add_note(arena, &notes, event->inferred ? "inferred" : event->process);
	if (item->count > 1 && !listener)
		add_note(arena, &notes, arena_printf(arena, "x%" PRIu64, item->count));
	if (event->published != 0)
		add_note(arena, &notes, arena_printf(arena, "published at %u", event->published));
	else
		add_note(arena, &notes, listener ? "inside only" : event->rule ?: event->reason);
	return (struct row){
		.text = arena_printf(arena, "%-6s %s", verdict_word(event), subject),
		.note = strings_join(arena, &notes, " · "),
		.style = fine				  ? STYLE_PLAIN
			 : event->verdict == VERDICT_DENY ? STYLE_FAULT
							  : STYLE_CAUTION,
		.indent = 2,
		.selectable = true,
		.id = item->id,
		.kind = ROW_ITEM,
		.data = item,
	};
}
