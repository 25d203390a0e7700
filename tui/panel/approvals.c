/* approvals.c: the questions of commands, from all projects: which is shown, when and how. */
#include "tui/panel/approvals.h"

#include "engine/explain/cure.h"
#include "engine/session/queue.h"
#include "platform/base/clock.h"
#include "platform/base/path.h"
#include "tui/panel/answers.h"
#include "tui/panel/frame.h"
#include "tui/panel/panel.h"
#include "tui/panel/projects.h"
#include "tui/panel/prompts.h"
#include "tui/panel/terminal.h"

enum { NOTIFY_EVERY_MS = 2000 };

struct waiting {
	struct panel *owner;
	const struct session_prompt *prompt;
};

typedef VEC(struct waiting) waiting_list;

static int by_age(const void *a, const void *b) {
	const struct session_prompt *first = ((const struct waiting *)a)->prompt;
	const struct session_prompt *second = ((const struct waiting *)b)->prompt;

	if (first->opened_ms != second->opened_ms)
		return first->opened_ms < second->opened_ms ? -1 : 1;
	return (first->id > second->id) - (first->id < second->id);
}

static waiting_list find_waiting(struct arena *arena, const struct projects *projects) {
	const struct session_prompt *prompt;
	waiting_list all = {0};

	vec_each (panel, &projects->panels)
		TAILQ_FOREACH (prompt, &(*panel)->session->prompts, entry)
			vec_push(arena, &all, (struct waiting){*panel, prompt});
	if (all.count > 1)
		qsort(all.items, all.count, sizeof(*all.items), by_age);
	return all;
}

/* all->count if it has been closed. */
static size_t position(const waiting_list *all, const struct approval *approval) {
	size_t i = 0;

	while (i < all->count &&
	       (all->items[i].owner != approval->owner || all->items[i].prompt->id != approval->id))
		i++;
	return i;
}

static const char *subject(struct arena *arena, const struct question *question) {
	if (question->kind == QUESTION_REQUEST)
		return arena_printf(arena, "%s %s%.30s", question->method, question->host,
				    question->path);
	return target_entry(arena, question, question->can_narrow ? TARGET_PORT : TARGET_HOST)
		       ?: arena_printf(arena, "`%.40s`",
				       question->kind == QUESTION_COMMAND ? question->command
									  : question->title);
}

/* A notification outlives the prompt and may show on a locked screen, so it holds no command. */
void approvals_announce(struct panel *panel, const struct session_prompt *prompt) {
	auto_arena struct arena arena = {0};
	struct projects *projects = panel->projects;
	const char *host = prompt->question.host;

	panel_redraw_soon(panel);
	if (projects_waiting(projects) > 1 && now_ms() - projects->notified_ms < NOTIFY_EVERY_MS)
		return;
	projects->notified_ms = now_ms();
	screen_notify(arena_printf(&arena, "%s waits for an answer in %s",
				   host[0] != '\0' ? host : "a command",
				   project_name(&arena, panel)));
}

static bool saves_rules(const struct question *question) {
	return question->can_remember && question->kind <= QUESTION_COMMAND;
}

static void compose(struct prompt *prompt) {
	struct approval *approval = prompt->approval;
	const struct question *question = &approval->question;
	const struct settings *settings = approval->owner->settings;
	struct arena *arena = &prompt->arena;

	approval->entry = target_entry(arena, question, approval->target);
	approval->scope = answer_scope(settings, question, prompt->panel->scope);

	const char *file = settings_file(settings, approval->scope);
	prompt->text =
		prompt_text_for(arena, question, approval->entry,
				approval->owner == prompt->panel
					? places_shorten(arena, &settings->places, file)
					: path_abbreviate(arena, file, settings->places.home));
	prompt->text.controls = "lst[]";
}

static void on_answer(void *context, enum answer answer) {
	struct prompt *prompt = context;
	struct panel *panel = prompt->panel;

	answer_give(prompt->approval, answer);
	prompt_close(&panel->asked);
	panel_draw(panel);
}

static void on_control(void *context, char key);

static void show(struct panel *panel, struct waiting waiting) {
	prompt_close(&panel->asked);

	struct prompt *prompt = panel->asked = prompt_open(panel, on_answer);
	prompt->input.controlled = on_control;
	prompt->approval = arena_new(&prompt->arena, struct approval);
	*prompt->approval = (struct approval){
		waiting.owner, waiting.prompt->id,
		question_copy(&prompt->arena, &waiting.prompt->question), TARGET_HOST};
	compose(prompt);
}

static void next_target(struct approval *approval) {
	auto_arena struct arena arena = {0};

	do
		approval->target = (approval->target + 1) % TARGET_COUNT;
	while (approval->target != TARGET_HOST &&
	       target_entry(&arena, &approval->question, approval->target) == NULL);
}

static void on_control(void *context, char key) {
	auto_arena struct arena arena = {0};
	struct prompt *prompt = context;
	struct approval *approval = prompt->approval;
	struct panel *panel = prompt->panel;
	waiting_list all = find_waiting(&arena, panel->projects);

	if (key == 'l') {
		panel->projects->put_aside = true;
		prompt_close(&panel->asked);
	} else if (key == 't') {
		next_target(approval);
		compose(prompt);
	} else if (key == 's' && saves_rules(&approval->question)) {
		panel->scope = scope_after(panel->scope);
		compose(prompt);
	} else if (key != 's' && all.count > 1) {
		size_t step = key == ']' ? 1 : all.count - 1;

		show(panel, all.items[(position(&all, approval) + step) % all.count]);
	}
	panel_draw(panel);
}

/* Whoever types in Terminal expects that shell's own prompts, and no others. */
static bool may_interrupt(const struct panel *panel, const struct session_prompt *prompt) {
	if (panel->projects->put_aside || panel_field_has_keys(panel))
		return false;
	vec_each (waiter, &prompt->waiters)
		if (shell_is_process(panel, waiter->command->pid))
			return true;
	return !shell_has_keys(panel);
}

void approvals_update(struct panel *panel) {
	auto_arena struct arena arena = {0};
	struct projects *projects = panel->projects;

	vec_each (each, &projects->panels) {
		if ((*each)->has_new_settings)
			session_rejudge((*each)->session, (*each)->settings);
		(*each)->has_new_settings = false;
	}

	waiting_list all = find_waiting(&arena, projects);
	projects->put_aside &= all.count > 0;
	if (panel->asked != NULL && position(&all, panel->asked->approval) == all.count)
		prompt_close(&panel->asked);
	vec_each (waiting, &all)
		if (panel->asked == NULL && may_interrupt(panel, waiting->prompt))
			show(panel, *waiting);
	/* A key meant for the command's prompt must not answer the one beneath it. */
	if (panel->asked != NULL && panel->confirming != NULL)
		prompt_input_hide(&panel->confirming->input);
	screen_title(
		arena_printf(&arena, "%scordon %s",
			     all.count > 0 ? arena_printf(&arena, "(%zu waiting) ", all.count) : "",
			     project_name(&arena, panel)));
}

void approvals_resume(struct panel *panel) {
	panel->projects->put_aside = false;
	if (projects_waiting(panel->projects) == 0)
		panel_say(panel, STYLE_MUTED, "Nothing waits for an answer");
}

static const char *how_to_show(const struct panel *panel) {
	if (panel->asked != NULL)
		return "";
	if (panel_field_has_keys(panel))
		return " (after this)";
	if (!shell_has_keys(panel))
		return " (! shows)";
	return panel->projects->put_aside ? " (Ctrl-] !)" : " (Ctrl-] shows)";
}

const char *approvals_badge(struct arena *arena, const struct panel *panel) {
	size_t count = projects_waiting(panel->projects);

	return count > 0 ? arena_printf(arena, "%zu waiting%s", count, how_to_show(panel)) : NULL;
}

static void add_bracketed(struct arena *arena, strings *words, const char *name, bool chosen) {
	vec_push(arena, words, chosen ? arena_printf(arena, "[%s]", name) : name);
}

static void add_keys(struct arena *arena, struct dialog *dialog, const struct prompt *prompt,
		     size_t count) {
	const struct approval *approval = prompt->approval;
	strings answers = {0};
	strings targets = {0};
	strings scopes = {0};
	strings choices = {0};

	vec_each (shortcut, &prompt->text.shortcuts)
		vec_push(arena, &answers, shortcut->label);
	vec_push(arena, &answers, count > 1 ? "l later  ] next" : "l later");
	vec_push(arena, &dialog->keys, strings_join(arena, &answers, "  "));
	for (enum answer_target target = 0; target < TARGET_COUNT; target++)
		if (target_entry(arena, &approval->question, target) != NULL)
			add_bracketed(arena, &targets, target_names[target],
				      target == approval->target);
	for (enum scope scope = SCOPE_LOCAL; scope <= SCOPE_USER; scope++)
		if (answer_scope(approval->owner->settings, &approval->question, scope) == scope)
			add_bracketed(arena, &scopes, scope_names[scope], scope == approval->scope);
	if (targets.count > 1)
		vec_push(arena, &choices,
			 arena_printf(arena, "t for: %s", strings_join(arena, &targets, " ")));
	if (saves_rules(&approval->question))
		vec_push(arena, &choices,
			 arena_printf(arena, "s in: %s", strings_join(arena, &scopes, " ")));
	if (choices.count > 0)
		vec_push(arena, &dialog->keys, strings_join(arena, &choices, "  "));
}

static bool sends_secrets_to_any_domain(const struct settings *settings) {
	for (enum key_id key = KEY_CREDENTIAL_FILES; key <= KEY_CREDENTIAL_VARIABLES; key++)
		settings_each (entry, settings, key)
			if (entry->credential != NULL && entry->credential->mask &&
			    !entry->credential->has_inject_hosts)
				return true;
	return false;
}

static void add_others(struct arena *arena, struct dialog *dialog, const waiting_list *all,
		       const struct approval *approval) {
	vec_push(arena, &dialog->body, (struct dialog_line){"Also waiting:", STYLE_MUTED});
	vec_each (other, all) {
		const struct question *question = &other->prompt->question;
		bool same_project = other->owner == approval->owner;
		bool covered = same_project && approval->entry != NULL &&
			       target_covers(approval->entry, question);
		const char *note = covered	  ? "  (this answer covers it)"
				   : same_project ? ""
						  : arena_printf(arena, "  in %s",
								 project_name(arena, other->owner));

		if (!same_project || other->prompt->id != approval->id)
			vec_push(arena, &dialog->body,
				 (struct dialog_line){arena_printf(arena, "  %s%s",
								   subject(arena, question), note),
						      covered ? STYLE_ACCENT : STYLE_MUTED});
	}
}

void approvals_draw(struct panel *panel, struct area within) {
	auto_arena struct arena arena = {0};
	const struct approval *approval = panel->asked->approval;
	waiting_list all = find_waiting(&arena, panel->projects);
	struct dialog dialog = {.low = true};

	if (panel->projects->panels.count > 1)
		dialog.heading =
			arena_printf(&arena, "Project: %s", project_name(&arena, approval->owner));
	if (approval->target == TARGET_PORT && approval->question.can_remember &&
	    sends_secrets_to_any_domain(approval->owner->settings))
		vec_push(
			&arena, &dialog.body,
			(struct dialog_line){
				"An allowed domain gets the masked credentials that name no hosts.",
				STYLE_CAUTION});
	if (all.count > 1) {
		dialog.counter = arena_printf(&arena, " %zu of %zu ", position(&all, approval) + 1,
					      all.count);
		add_others(&arena, &dialog, &all, approval);
	}
	add_keys(&arena, &dialog, panel->asked, all.count);
	prompt_draw(panel->asked, dialog, within);
}
