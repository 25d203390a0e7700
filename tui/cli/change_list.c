/* change_list.c: printing the changes that wait, and their diffs. */
#include "tui/cli/change_list.h"

#include <string.h>
#include <unistd.h>

#include "engine/changes/rows.h"
#include "platform/base/path.h"
#include "platform/base/text.h"
#include "tui/cli/output.h"
#include "tui/cli/pager.h"

enum { MAX_OBSTACLES_SAID = 20 };

const char *count_text(struct arena *arena, size_t count, const char *noun) {
	return arena_printf(arena, "%zu %s%s", count, noun, count == 1 ? "" : "s");
}

const char *change_label(struct arena *arena, const struct review *review,
			 const struct pending_change *change) {
	return arena_printf(arena, "%s%s", change_name(arena, review->options.viewer, change),
			    change->is_directory ? "/" : "");
}

static void print_remark(struct arena *arena, const char *style, const char *label,
			 const char *text) {
	printf("%12s%s %s\n", "", styled(arena, style, label), text_escape(arena, text));
}

static const char *conflict_text(struct arena *arena, const struct review *review,
				 const struct change_row *row) {
	const struct pending_change *first = row->first_conflict;

	if (first == NULL || text_equal(first->path, row->whole.path))
		return "it has changed on the host since";
	return arena_printf(
		arena, "%s %s changed on the host since", change_label(arena, review, first),
		row->conflicts == 1 ? "has"
				    : arena_printf(arena, "and %zu more have", row->conflicts - 1));
}

static void print_row(struct arena *arena, const struct review *review,
		      const struct change_row *row) {
	const struct pending_change *whole = &row->whole;
	const char *aside = "";

	if (!whole->source->in_bulk)
		aside = arena_printf(arena, "  (%s)", whole->source->name);
	else if (whole->fold != NULL && row->files > 0)
		aside = arena_printf(arena, "  (%s, %s)", count_text(arena, row->files, "file"),
				     size_text(arena, whole->size));
	print_line("%s %-9s %s%s", whole->risk != NULL ? "!" : " ", change_kind_names[whole->kind],
		   change_label(arena, review, whole), aside);
	vec_each (risky, &row->risks)
		print_remark(arena, "33", "risky:",
			     text_equal((*risky)->path, whole->path)
				     ? (*risky)->risk
				     : arena_printf(arena, "%s: %s",
						    change_label(arena, review, *risky),
						    (*risky)->risk));
	if (whole->barred != NULL)
		print_remark(arena, "31", "never applied:", whole->barred);
	else if (whole->conflict)
		print_remark(arena, "31", "conflict:", conflict_text(arena, review, row));
}

void print_changes(struct review *review) {
	change_rows rows = changes_fold(&review->arena, &review->changes, NULL);

	vec_each (row, &rows) {
		auto_arena struct arena arena = {0};

		print_row(&arena, review, row);
	}
}

/* One object at a time: a stage may hold a million. */
void print_changes_json(const struct review *review) {
	fputs("{\"changes\":[", stdout);
	vec_each (change, &review->changes) {
		auto_json cJSON *json = cJSON_CreateObject();

		json_put_text(json, "path", change->path);
		json_put_text(json, "kind", change_kind_names[change->kind]);
		json_put_text(json, "source", change->source->name);
		cJSON_AddItemToObject(json, "key", json_string(change->key));
		cJSON_AddItemToObject(json, "risk", json_string(change->risk));
		cJSON_AddBoolToObject(json, "conflict", change->conflict);

		auto_free char *text = must(cJSON_PrintUnformatted(json));
		printf("%s%s", change == review->changes.items ? "" : ",", text);
	}
	puts("]}");
}

static const char *style_of(const char *line, bool in_hunks) {
	if (!in_hunks)
		return "1";
	return line[0] == '+' ? "32" : line[0] == '-' ? "31" : line[0] == '@' ? "36" : NULL;
}

/* Tabs stay, so that code keeps its shape. */
static void print_diff_line(FILE *out, char *line, const char *style) {
	auto_arena struct arena arena = {0};

	if (style != NULL)
		fprintf(out, "\033[%sm", style);
	while (line != NULL) {
		fputs(text_escape(&arena, strsep(&line, "\t")), out);
		if (line != NULL)
			fputc('\t', out);
	}
	fputs(style != NULL ? "\033[m\n" : "\n", out);
}

static void print_diff(FILE *out, struct buffer *diff, bool colour) {
	bool in_hunks = false;

	for (char *rest = diff->data; rest != NULL && *rest != '\0';) {
		char *line = strsep(&rest, "\n");

		in_hunks |= line[0] == '@';
		print_diff_line(out, line, colour ? style_of(line, in_hunks) : NULL);
	}
}

/* Git's objects and logs would bury the work that they record. */
enum diff_rank { DIFF_RISKY, DIFF_PLAIN, DIFF_GIT_DATA, DIFF_RANKS };

static enum diff_rank diff_rank_of(const struct pending_change *change) {
	if (change->risk != NULL && !change->risk_is_shared)
		return DIFF_RISKY;
	return change->unit != NULL && text_equal(path_name(change->unit), ".git") ? DIFF_GIT_DATA
										   : DIFF_PLAIN;
}

bool print_diffs(struct review *review) {
	bool colour = colour_wanted(STDOUT_FILENO);
	FILE *out = review->changes.count > 0 ? pager_open() : stdout;
	struct error err;
	bool complete = true;

	for (enum diff_rank rank = 0; rank < DIFF_RANKS; rank++)
		vec_each (change, &review->changes) {
			auto_buffer struct buffer diff = {0};

			if (!change->named || ferror(out) || diff_rank_of(change) != rank)
				continue;
			complete &= change->source->diff(review, change, &diff, &err);
			print_diff(out, &diff, colour);
		}
	pager_close(out);
	if (!complete)
		say_error(&err);
	return complete;
}

static bool is_left(const struct pending_change *change) {
	return change->obstacle != OBSTACLE_NONE && !change->done;
}

const char *obstacle_text(struct arena *arena, const struct review *review,
			  const struct pending_change *change, const char *verb) {
	switch (change->obstacle) {
	case OBSTACLE_BARRED:
		return arena_printf(arena, "%s, so it is never applied; %s%s", change->barred,
				    change->by_hand != NULL ? "save any edit of yours, and run: "
							    : "discard it",
				    change->by_hand ?: "");
	case OBSTACLE_CONFLICT:
		return "it has changed on the host since; --force overwrites that";
	case OBSTACLE_RISK:
		return arena_printf(arena, "risky (%s); name it, or add --all", change->risk);
	case OBSTACLE_UNNAMED:
		return arena_printf(arena, "a change from %s must be named", change->source->name);
	case OBSTACLE_PART:
		return arena_printf(arena, "%s all of %s or none of it; name that", verb,
				    places_shorten(arena, review->options.viewer, change->unit));
	default:
		return "something in it stays";
	}
}

void say_obstacles(struct review *review, const char *verb) {
	struct arena *arena = &review->arena;
	change_rows rows = changes_fold(arena, &review->changes, is_left);

	for (size_t i = 0; i < rows.count && i < MAX_OBSTACLES_SAID; i++)
		say("left %s: %s", change_label(arena, review, &rows.items[i].whole),
		    obstacle_text(arena, review, &rows.items[i].whole, verb));
	if (rows.count > MAX_OBSTACLES_SAID)
		say("left %zu more; for the list: cordon changes", rows.count - MAX_OBSTACLES_SAID);
}
